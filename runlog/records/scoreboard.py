"""Policies measured on the same seeds or examples, as the command line and the TUI show them."""

from typing import Literal

from pydantic import BaseModel

from coachbox.runlog.intervals import Interval, Outcome
from coachbox.runlog.records.events import Record, Usage
from coachbox.runlog.storage.spending import added


class Gap(Record):
    """The mean of one policy's results less another's, pair by pair, with its 95% interval."""

    mean: float
    interval: Interval | None
    verdict: Outcome | Literal["one pair", "the same"]


class PolicyScore(BaseModel, allow_inf_nan=False):
    """How one policy has done so far."""

    name: str
    state: Literal["waiting", "measuring", "finished", "budget", "failed", "skipped"] = "waiting"
    """`skipped` if it would have spent money that nobody agreed to."""
    done: int = 0
    mean: float | None = None
    interval: Interval | None = None
    won: float | None = None
    """The share of games won, or of goals reached."""
    seconds: float = 0.0
    usage: Usage = Usage()
    mock: bool = False
    problem: str = ""
    gaps: dict[str, Gap] = {}
    """From each other policy that has a result, by its name."""


class Scoreboard(BaseModel):
    """The scores of all the policies in a measurement."""

    heading: str
    """What every policy meets: which episodes of what, or which examples."""
    unit: str
    count: int
    """Of the unit, for each policy."""
    scores: list[PolicyScore]
    notes: list[str] = []
    cost_preview: tuple[str, ...] = ()
    """What it is likely to cost, and its cap. Empty if it is free."""

    @property
    def usage(self) -> Usage:
        return added(*(score.usage for score in self.scores))

    @property
    def reference(self) -> str:
        """The name of the policy that differences are from: the first with a result.

        It is not the best one, since luck helps to choose that, and all others would look worse.
        """
        return next((score.name for score in self.scores if score.mean is not None), "")
