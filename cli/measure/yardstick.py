"""Measuring policies one after another on the same seeds or examples, under one budget."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Protocol

from coachbox.cli.estimates import Calls
from coachbox.cli.terms import ModelOverrides, is_free
from coachbox.runlog.intervals import Interval, mean_interval
from coachbox.runlog.records.events import Usage
from coachbox.runlog.records.scoreboard import Gap, PolicyScore, Scoreboard
from coachbox.runlog.storage.spending import OverBudgetError
from coachbox.trainers.errors import explain
from coachbox.trainers.evaluation import grades

_SHOW_SECONDS = 0.2


@dataclass(frozen=True)
class Result:
    """What one policy achieved."""

    values: Mapping[int, float]
    """By seed, or by the example's place. NaN is a missing grade."""
    interval: Interval | None
    summary: dict[str, Any]
    """Its keys of a JSON line."""
    won: float | None = None
    warnings: Sequence[str] = ()


class Subject(Protocol):
    """A policy that is ready to be measured. Nothing has been spent on it yet."""

    name: str
    mock: bool
    calls: Sequence[Calls]
    """Those that it is likely to make."""

    @property
    def usage(self) -> Usage:
        """What it has spent so far."""

    def measure(self, spent: Usage, progress: Callable[[int], None]) -> Result:
        """`spent` is what the others have taken of the budget. `progress` is called often."""


@dataclass(frozen=True)
class EvalPlan:
    """Some policies, and what they are all to meet."""

    subject: str
    unit: str
    count: int
    entrants: Sequence[Subject]
    notes: Sequence[str] = ()


@dataclass
class Comparison:
    """One policy's failure loses no other's result."""

    course: EvalPlan
    terms: ModelOverrides
    results: dict[str, Result] = field(default_factory=dict)
    errors: list[Exception] = field(default_factory=list)

    def __post_init__(self) -> None:
        course, entrants = self.course, self.course.entrants
        calls = [calls for one in entrants for calls in one.calls]
        unused = "No policy here calls a model, so --model and --base-url change nothing."
        self.board = Scoreboard(
            subject=course.subject,
            unit=course.unit,
            count=course.count,
            marks=tuple(PolicyScore(name=one.name, mock=one.mock) for one in entrants),
            notes=(*course.notes, *[unused] * (self.terms.redirects and not calls)),
            outlay=self.terms.outlay(calls),
        )

    def run(self, show: Callable[[Scoreboard], None], *, refusal: str | None = None) -> None:
        """With a `refusal`, which says why, a policy that may cost money is left out."""
        for entrant in self.course.entrants:
            if refusal and not all(is_free(one.model) for one in entrant.calls):
                self._update(entrant.name, state="skipped", problem=refusal)
            else:
                self._measure(entrant, show)
            show(self.board)

    def _measure(self, entrant: Subject, show: Callable[[Scoreboard], None]) -> None:
        name, started, shown = entrant.name, time.monotonic(), -_SHOW_SECONDS

        def progress(done: int) -> None:
            nonlocal shown
            if (seconds := time.monotonic() - started) - shown >= _SHOW_SECONDS:
                shown = seconds
                self._update(name, done=done, seconds=seconds, usage=entrant.usage)
                show(self.board)

        self._update(name, state="measuring")
        try:
            result = entrant.measure(self.board.usage, progress)
        except OverBudgetError:
            problem = "The budget ran out. Raise --budget-usd or --budget-tokens."
            self._update(name, state="budget", problem=problem)
            return
        except Exception as error:
            self.errors.append(error)
            self._update(name, state="failed", problem=explain(error))
            return
        finally:
            self._update(name, seconds=time.monotonic() - started, usage=entrant.usage)
        self._enter(name, result)

    def _enter(self, name: str, result: Result) -> None:
        self.results[name] = result
        mean = fmean(grades.filled(result.values.values()))
        figures = {"mean": mean, "interval": result.interval, "won": result.won}
        self._update(name, state="finished", done=self.course.count, **figures)
        for one, own in self.results.items():
            gaps = {
                other: gap_between(own, theirs, graded=self.course.unit == "example")
                for other, theirs in self.results.items()
            }
            self._update(one, gaps={key: gap for key, gap in gaps.items() if gap and key != one})
        warnings = (f"{name}: {warning}" for warning in result.warnings)
        self.board = self.board.model_copy(update={"notes": (*self.board.notes, *warnings)})

    def _update(self, name: str, **changes: object) -> None:
        marks = (
            mark.model_copy(update=changes) if mark.name == name else mark
            for mark in self.board.marks
        )
        self.board = self.board.model_copy(update={"marks": tuple(marks)})


def gap_between(ours: Result, theirs: Result, *, graded: bool = False) -> Gap | None:
    """Pairing takes out the luck that the two share, such as a hard start."""
    shared = [key for key in ours.values if key in theirs.values]
    if not shared:
        return None
    before, after = ([one.values[key] for key in shared] for one in (theirs, ours))
    gains = [b - a for a, b in zip(grades.filled(before), grades.filled(after), strict=True)]
    outcome = grades.outcome(before, after) if graded else None
    return Gap(mean=fmean(gains), interval=mean_interval(gains), pairs=len(gains), outcome=outcome)
