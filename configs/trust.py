"""What this user lets configs do: run code, send keys and data to servers, and write files.

Each such need is a string: a reference to code, `$KEY to URL`, `@URL` or `>PATH`. What the user has
named is trusted by that name, so they may edit it. Somebody else's code is trusted for its content.
"""

import hashlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from coachbox.configs.code_digest import digest_of
from coachbox.configs.credentials import checked_url, public_url
from coachbox.configs.differences import flattened
from coachbox.configs.providers import PROVIDERS, provider_at
from coachbox.configs.schemas.base import RunConfig
from coachbox.configs.schemas.llm import LLMConfig, LLMRunConfig

_DEEDS = {"$": "send the key in $", "@": "send your data to ", ">": "write to "}


def cache_folder() -> Path:
    """Where coachbox keeps what it can make again."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "coachbox"


def needs_of(config: RunConfig) -> tuple[str, ...]:
    """All that a config needs, if it is to work on the user's own data."""
    models = config.models_in_use() if isinstance(config, LLMRunConfig) else []
    return (*config.needs_trust, *servers_of(*models))


def servers_of(*models: LLMConfig) -> tuple[str, ...]:
    """The needs of those models that are not the user's own account with a provider."""
    remote = (one for one in models if not (one.is_mock or one.local_source or one.key_route))
    others = (one for one in remote if one.api_key or not provider_at(one.address))
    return tuple(dict.fromkeys(f"@{one.address}" for one in others))


def is_code(need: str) -> bool:
    return need[:1] not in _DEEDS


def untrusted(needs: Iterable[str]) -> list[str]:
    """Those that this user has neither named nor agreed to. A run's word proves nothing."""
    unnamed = (need for need in needs if not _token(_as_found_here(need)).exists())
    return [need for need in unnamed if not _token(_with_content(need)).exists()]


def trust_named(needs: Iterable[str]) -> None:
    """Remember that the user has named these. Code that is trusted for its content stays so."""
    for need in untrusted(needs):
        _remember(need, _as_found_here(need))
        if need.startswith(">"):  # The run may be resumed from another folder.
            _remember(f">{Path(need[1:]).absolute()}")


def trust_content(needs: Iterable[str]) -> None:
    """Remember that the user agrees to somebody else's needs, and to their code as it is now."""
    _remember(*map(_with_content, untrusted(needs)))


def trust_changes(old: RunConfig, new: RunConfig, base_url: str | None = None) -> None:
    """Trust what the user's own settings add to a run, and a `--base-url` in any case.

    A setting may also put to use a server that the run held unused. That is still the run's word.
    """
    typed = _texts_in(new) - _texts_in(old) | {provider.url for provider in PROVIDERS.values()}
    added = set(needs_of(new)) - set(needs_of(old))
    trust_named(need for need in added if typed & set(_named_in(need)))
    if base_url:
        trust_named([f"@{public_url(checked_url(base_url))}"])


def deeds(needs: Sequence[str]) -> str:
    """What a config would do with these, to follow "would"."""
    code = ", ".join(filter(is_code, needs))
    others = (_DEEDS[need[0]] + need[1:] for need in needs if not is_code(need))
    return " and ".join([f"run the code {code}", *others] if code else others)


def _texts_in(config: RunConfig) -> set[str]:
    return {value for value in flattened(config.to_dict()).values() if isinstance(value, str)}


def _named_in(need: str) -> list[str]:
    if is_code(need):
        return [need]
    return need[1:].split(" to ") if need.startswith("$") else [need[1:]]


def _as_found_here(need: str) -> str:
    """A module may come from the working folder, and two projects may each have a `metrics.py`."""
    package = need.partition(":")[0].partition(".")[0]
    is_here = package.isidentifier() and any(map(os.path.exists, (package, f"{package}.py")))
    return f"{need} in {Path.cwd()}" if is_here else need


def _with_content(need: str) -> str:
    return f"{_as_found_here(need)} holding {digest_of(need)}" if is_code(need) else need


def _remember(*names: str) -> None:
    for name in names:
        _token(name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _token(name).write_bytes(os.fsencode(name))


def _token(name: str) -> Path:
    return cache_folder() / "trusted" / hashlib.sha256(os.fsencode(name)).hexdigest()
