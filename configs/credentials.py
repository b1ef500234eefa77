"""Checking a server's URL, and separating it from any credentials that it holds."""

import ipaddress
import re
from contextlib import suppress
from typing import Annotated
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from pydantic import AfterValidator, PlainSerializer

_SECRET_PARAMETER = re.compile("key|token|secret|sig|pass|auth|code", re.IGNORECASE)


def public_url(url: str) -> str:
    """The URL without its user, password and secret parameters, safe to store and show."""
    parts = urlsplit(url)
    query = [pair for pair in parse_qsl(parts.query) if not _SECRET_PARAMETER.search(pair[0])]
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query=urlencode(query)).geturl()


def secrets_in(url: str) -> list[str]:
    """The values that `public_url` leaves out."""
    parts = urlsplit(url)
    values = [value for name, value in parse_qsl(parts.query) if _SECRET_PARAMETER.search(name)]
    return list(filter(None, [unquote(parts.password or parts.username or ""), *values]))


def is_loopback(url: str) -> bool:
    """Whether a URL is on this machine."""
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def checked_url(url: str) -> str:
    """Check and normalise a base URL. A pasted `/chat/completions` ending is dropped."""
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    # An @ further on means a password with a slash in it, which would be stored as the path.
    if not usable or "@" in parts.path + parts.fragment or " " in parts.netloc:
        raise ValueError("should be a URL such as http://localhost:8000/v1")
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return parts._replace(path=path, query=urlencode(parse_qsl(parts.query)), fragment="").geturl()


BaseUrl = Annotated[str, AfterValidator(checked_url), PlainSerializer(public_url)]
