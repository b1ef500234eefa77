"""Measuring policies one after another on the same seeds or examples, under one budget."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Protocol

from coachbox.runlog.intervals import Interval
from coachbox.runlog.records.events import Usage
from coachbox.runlog.records.scoreboard import PolicyScore, Scoreboard
from coachbox.runlog.storage.spending import OverBudgetError
from coachbox.trainers.cost_estimate import Calls
from coachbox.trainers.errors import explain
from coachbox.trainers.evaluation import grades
from coachbox.trainers.evaluation.verdicts import gap
from coachbox.trainers.policies.model_overrides import ModelOverrides, is_free

_SHOW_SECONDS = 0.2


@dataclass(frozen=True)
class SubjectResult:
    """What one policy achieved."""

    values: Sequence[float]
    """For each seed or example, in the plan's order. NaN is a missing grade."""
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

    def measure(self, spent: Usage, progress: Callable[[int], None]) -> SubjectResult:
        """`spent` is what the others have taken of the budget. `progress` is called often."""


@dataclass(frozen=True)
class EvalPlan:
    """Some policies, and what they are all to meet."""

    subject: str
    unit: str
    count: int
    subjects: Sequence[Subject]
    notes: Sequence[str] = ()


@dataclass
class Comparison:
    """One policy's failure loses no other's result."""

    plan: EvalPlan
    overrides: ModelOverrides
    results: dict[str, SubjectResult] = field(default_factory=dict)
    errors: list[Exception] = field(default_factory=list)

    def __post_init__(self) -> None:
        plan, subjects = self.plan, self.plan.subjects
        calls = [calls for one in subjects for calls in one.calls]
        unused = "No policy here calls a model, so --model and --base-url change nothing."
        self.board = Scoreboard(
            subject=plan.subject,
            unit=plan.unit,
            count=plan.count,
            marks=tuple(PolicyScore(name=one.name, mock=one.mock) for one in subjects),
            notes=(*plan.notes, *[unused] * (self.overrides.redirects and not calls)),
            outlay=self.overrides.outlay(calls),
        )

    def run(
        self, show: Callable[[Scoreboard], None] = lambda _: None, *, refusal: str | None = None
    ) -> None:
        """With a `refusal`, which says why, a policy that may cost money is left out."""
        for subject in self.plan.subjects:
            if refusal and not all(is_free(one.model) for one in subject.calls):
                self._update(subject.name, state="skipped", problem=refusal)
            else:
                self._measure(subject, show)
            show(self.board)

    def records(self) -> Iterator[dict[str, Any]]:
        """The line of `eval --json` for each policy, in the order given."""
        first = reference_of(self.board)
        for mark in self.board.marks:
            result, usage = self.results.get(mark.name), mark.usage
            line = {"policy": mark.name, "status": mark.state.replace("measuring", "stopped")}
            line |= {"status": "skipped"} if mark.state == "waiting" else {}
            yield {
                **line,
                **({"reason": mark.problem} if mark.problem else {}),
                **(result.summary if result else {}),
                **_difference(mark, first),
                "seconds": round(mark.seconds, 3),
                **dict(usage),
                **({"cost_usd": None} if usage.unpriced_calls else {}),
                **({"mock": True} if mark.mock else {}),
            }

    def _measure(self, subject: Subject, show: Callable[[Scoreboard], None]) -> None:
        name, started, shown = subject.name, time.monotonic(), -_SHOW_SECONDS

        def progress(done: int) -> None:
            nonlocal shown
            if (seconds := time.monotonic() - started) - shown >= _SHOW_SECONDS:
                shown = seconds
                self._update(name, done=done, seconds=seconds, usage=subject.usage)
                show(self.board)

        self._update(name, state="measuring")
        try:
            result = subject.measure(self.board.usage, progress)
        except OverBudgetError:
            problem = "The budget ran out. Raise --budget-usd or --budget-tokens."
            self._update(name, state="budget", problem=problem)
            return
        except Exception as error:
            self.errors.append(error)
            self._update(name, state="failed", problem=explain(error))
            return
        finally:
            self._update(name, seconds=time.monotonic() - started, usage=subject.usage)
        self._enter(name, result)

    def _enter(self, name: str, result: SubjectResult) -> None:
        self.results[name] = result
        mean = fmean(grades.filled(result.values))
        figures = {"mean": mean, "interval": result.interval, "won": result.won}
        self._update(name, state="finished", done=self.plan.count, **figures)
        for one, own in self.results.items():
            others = {key: theirs for key, theirs in self.results.items() if key != one}
            graded = self.plan.unit == "example"
            gaps = {key: gap(it.values, own.values, graded=graded) for key, it in others.items()}
            self._update(one, gaps=gaps)
        warnings = (f"{name}: {warning}" for warning in result.warnings)
        self.board = self.board.model_copy(update={"notes": (*self.board.notes, *warnings)})

    def _update(self, name: str, **changes: object) -> None:
        marks = (
            mark.model_copy(update=changes) if mark.name == name else mark
            for mark in self.board.marks
        )
        self.board = self.board.model_copy(update={"marks": tuple(marks)})


def reference_of(board: Scoreboard) -> str:
    """The first with a result. Against the best, which luck helps to choose, all look worse."""
    return next((mark.name for mark in board.marks if mark.mean is not None), "")


def _difference(mark: PolicyScore, first: str) -> dict[str, Any]:
    if (gap := mark.gaps.get(first)) is None:
        return {}
    return {"difference_from": first, "difference": gap.mean, "difference_interval": gap.interval}
