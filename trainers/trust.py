"""What this user lets configs do: run code, send keys to servers, and write files."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from coachbox.configs import RunConfig
from coachbox.runlog.errors import RunError
from coachbox.trainers.devices import cache_folder


def grant_trust(references: Iterable[str]) -> None:
    """Remember, for this user, that this code may be run."""
    for code in references:
        for name in {code, _as_found_here(code)}:
            _token(name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            _token(name).write_bytes(os.fsencode(name))


def untrusted(references: Iterable[str]) -> list[str]:
    """The code that this user has never named. A run's word on its maker proves nothing."""
    return [code for code in references if not _token(_as_found_here(code)).exists()]


def require_trust(
    references: Sequence[str], holder: str, verb: str = "resume", *, trust: bool = False
) -> None:
    """Refuse code that this user has never named, unless `trust` grants it now."""
    if trust:
        grant_trust(references)
    if unknown := untrusted(references):
        raise RunError(f"{holder} would {deeds(unknown)}. If you trust it, {verb} with --trust.")


def trust_changes(old: RunConfig, new: RunConfig) -> None:
    """What the user's own settings add to a run is the user's."""
    grant_trust(set(new.needs_trust) - set(old.needs_trust))


def deeds(references: Sequence[str]) -> str:
    """What a config would do with these, to follow "would"."""
    routes = [one for one in references if one.startswith("$")]
    files = [one[1:] for one in references if one.startswith(">")]
    code = [one for one in references if not one.startswith(("$", ">"))]
    parts = {"run the code": code, "send the key in": routes, "write to": files}
    return " and ".join(f"{deed} {', '.join(names)}" for deed, names in parts.items() if names)


def _as_found_here(code: str) -> str:
    """A module may come from the working folder, and two projects may each have a `metrics.py`."""
    package = code.partition(":")[0].partition(".")[0]
    is_here = package.isidentifier() and any(map(os.path.exists, (package, f"{package}.py")))
    return f"{code} in {Path.cwd()}" if is_here else code


def _token(name: str) -> Path:
    return cache_folder() / "trusted" / hashlib.sha256(os.fsencode(name)).hexdigest()
