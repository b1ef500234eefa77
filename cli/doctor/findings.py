"""What one of `doctor`'s checks has found."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """One check's result. A `problem` stops a run from starting; a `warning` may cause trouble."""

    check: str
    status: Literal["ok", "note", "warning", "problem"]
    message: str
    advice: str | None = None
