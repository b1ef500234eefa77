"""How many tokens a request has at most and at least, whatever the tokenizer."""

import json
import math
import re
import struct
from collections.abc import Iterator
from typing import Any

_TEMPLATE_TOKENS = 128
"""For what a chat template adds by itself, such as the date or a default system prompt."""
_MESSAGE_TOKENS = 16
_ALSO_READ = ("response_format", "tools", "functions")
_PIECES = re.compile(r"[A-Za-z]+|[0-9]{1,3}")


def most_input_tokens(body: dict[str, Any], images: tuple[bytes, ...]) -> int:
    """An upper bound, from the fact that no token is shorter than a byte."""
    size = sum(len(text.encode()) + _MESSAGE_TOKENS for text in _texts(body))
    size += sum(len(json.dumps(body[key])) for key in _ALSO_READ if key in body)
    return _TEMPLATE_TOKENS + size + sum(map(_image_tokens, images))


def fewest_input_tokens(body: dict[str, Any]) -> int:
    """A lower bound: 0.9 tokens for each word, or each three digits."""
    return int(0.9 * sum(len(_PIECES.findall(text)) for text in _texts(body)))


def likely_input_tokens(body: dict[str, Any]) -> int:
    """An estimate, for a server that does not count."""
    return sum(likely_tokens(text) + 4 for text in _texts(body))


def likely_tokens(text: str) -> int:
    """An estimate that errs high, at three bytes a token. English has about four."""
    return math.ceil(len(text.encode()) / 3)


def _texts(body: dict[str, Any]) -> Iterator[str]:
    for message in body["messages"]:
        content = message["content"]
        yield content if isinstance(content, str) else content[0]["text"]


def _image_tokens(png: bytes) -> int:
    """An upper bound. The dearest models count 3,000, and 5,700 for each of up to 8 tiles."""
    width, height = struct.unpack(">II", png[16:24].ljust(8, b"\0"))
    return 3000 + 5700 * min(8, math.ceil(width / 512) * math.ceil(height / 512))
