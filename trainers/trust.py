"""Which of the Python code that configs refer to this user has agreed to run."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from coachbox.runlog.errors import RunError
from coachbox.trainers.devices import cache_folder


def grant_trust(references: Iterable[str]) -> None:
    """Remember, for this user, that this code may be run."""
    for code in references:
        _token(code).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _token(code).write_text(code)


def require_trust(references: Iterable[str], holder: str, verb: str = "resume") -> None:
    """Refuse code that this user has never named. A run's word on its maker proves nothing."""
    if unknown := [code for code in references if not _token(code).exists()]:
        raise RunError(
            f"{holder} would run the code {', '.join(unknown)}. "
            f"If you trust it, {verb} with --trust."
        )


def _token(code: str) -> Path:
    return cache_folder() / "trusted" / hashlib.sha256(code.encode()).hexdigest()
