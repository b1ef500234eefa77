"""Policies measured on the same seeds or examples, as the command line and the TUI show them."""

from functools import reduce
from typing import Literal

from coachbox.runlog.intervals import Interval, Outcome, outcome_of
from coachbox.runlog.reading.formatting import counted, short_duration
from coachbox.runlog.records.events import Record, Usage
from coachbox.runlog.storage.spending import added


class Gap(Record):
    """The mean of one policy's results less another's, pair by pair, with its 95% interval."""

    mean: float
    interval: Interval | None
    pairs: int
    outcome: Outcome | None = None
    """Where another test than the interval decides."""

    @property
    def verdict(self) -> str:
        if self.interval is None:
            return "one pair"
        return "the same" if self.interval == (0, 0) else self.outcome or outcome_of(self.interval)


class PolicyScore(Record):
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
    gaps: dict[str, Gap] = {}  # noqa: RUF012
    """From each other policy that has a result, by its name."""


class Scoreboard(Record):
    """A measurement at one moment."""

    subject: str
    """What every policy meets: which episodes of what, or which examples."""
    unit: str
    count: int
    """Of the unit, for each policy."""
    marks: tuple[PolicyScore, ...]
    notes: tuple[str, ...] = ()
    outlay: tuple[str, ...] = ()
    """What it is likely to cost, and its cap. Empty if it is free."""

    @property
    def figure(self) -> str:
        return "score" if self.unit == "example" else "return"

    @property
    def pairing(self) -> str:
        return "example by example" if self.unit == "example" else "seed by seed"

    @property
    def amount(self) -> str:
        return counted(self.count, self.unit)

    @property
    def usage(self) -> Usage:
        return reduce(added, (mark.usage for mark in self.marks), Usage())

    @property
    def remarks(self) -> list[str]:
        """Why a policy has no result, and then what to bear in mind."""
        problems = [f"{mark.name}: {mark.problem}" for mark in self.marks if mark.problem]
        mocked = ", ".join(mark.name for mark in self.marks if mark.mock)
        mock = [f"On the mock model, which learns nothing: {mocked}."] if mocked else []
        return [*problems, *self.notes, *mock]


def figure_words(value: float | None, sign: str = "") -> str:
    """With fewer places as it grows, so that a column stays narrow."""
    if value is None:
        return "-"
    return f"{value:{sign}.{2 if abs(value) < 100 else 1 if abs(value) < 1000 else 0}f}"


def interval_words(interval: Interval | None, sign: str = "") -> str:
    return " to ".join(figure_words(end, sign) for end in interval) if interval else "-"


def seconds_words(seconds: float) -> str:
    return f"{seconds:.1f}s" if seconds < 59.95 else short_duration(seconds)
