"""What one of `doctor`'s checks has found."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """A `warning` may bite later. A `problem` stops a run now."""

    check: str
    status: Literal["ok", "note", "warning", "problem"]
    message: str
    advice: str | None = None
