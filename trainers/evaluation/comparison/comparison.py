"""Measuring policies one after another on the same seeds or examples, under one budget."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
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
_STATUS_OF_UNFINISHED = {"measuring": "stopped", "waiting": "skipped"}

Progress = Callable[[int], None]
"""Is called often, with the number of episodes or examples that are done."""


@dataclass(frozen=True)
class EvalOptions:
    """The flags that say what to measure on. None takes the default, which differs for a game."""

    episodes: int | None = None
    seed: int = 0
    opponent: str | None = None
    dataset: str | None = None
    metric: str | None = None
    num_envs: int | None = None
    max_steps: int | None = None
    record: Path | None = None
    gif: Path | None = None


@dataclass(frozen=True)
class SubjectResult:
    """What one policy achieved."""

    values: Sequence[float]
    """For each seed or example, in order. NaN is a missing grade."""
    interval: Interval | None
    summary: dict[str, Any]
    """Its keys of a JSON line."""
    won: float | None = None
    warnings: Sequence[str] = ()


class Subject(Protocol):
    """A policy that is ready to be measured. Nothing has been spent on it yet."""

    name: str
    mock: bool
    calls: list[Calls]
    """The model calls that it is likely to make."""

    @property
    def usage(self) -> Usage:
        """What it has spent so far."""

    def measure(self, spent: Usage, progress: Progress) -> SubjectResult:
        """Play or answer, within what is left of the budget after others have `spent` some."""


class Comparison:
    """Measures subjects on `count` episodes or examples. If one fails, the others go on."""

    def __init__(
        self,
        subjects: Sequence[Subject],
        heading: str,
        count: int,
        unit: str,
        overrides: ModelOverrides,
        notes: Sequence[str] = (),
    ) -> None:
        self.subjects = subjects
        self.results: dict[str, SubjectResult] = {}
        self.errors: list[Exception] = []
        calls = [calls for one in subjects for calls in one.calls]
        if overrides.redirects and not calls:
            unused = "No policy here calls a model, so --model and --base-url change nothing."
            notes = [*notes, unused]
        self.board = Scoreboard(
            subject=heading,
            unit=unit,
            count=count,
            marks=tuple(PolicyScore(name=one.name, mock=one.mock) for one in subjects),
            notes=tuple(notes),
            outlay=overrides.cost_preview(calls),
        )

    def run(
        self, show: Callable[[Scoreboard], None] = lambda _: None, *, refusal: str | None = None
    ) -> None:
        """Measure each policy. Given a `refusal`, skip those that cost money, for that reason."""
        for subject in self.subjects:
            if refusal and not all(is_free(one.model) for one in subject.calls):
                self._update(subject.name, state="skipped", problem=refusal)
            else:
                self._measure(subject, show)
            show(self.board)

    def records(self) -> Iterator[dict[str, Any]]:
        """The line of `eval --json` for each policy, in the order given."""
        first = reference_of(self.board)
        for score in self.board.marks:
            status = _STATUS_OF_UNFINISHED.get(score.state, score.state)
            line: dict[str, Any] = {"policy": score.name, "status": status}
            if score.problem:
                line["reason"] = score.problem
            if result := self.results.get(score.name):
                line |= result.summary
            if difference := score.gaps.get(first):
                line["difference_from"], line["difference"] = first, difference.mean
                line["difference_interval"] = difference.interval
            line["seconds"] = round(score.seconds, 3)
            yield line | spending_record(score.usage, mock=score.mock)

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
        except Exception as error:
            self.errors.append(error)
            self._update(name, state="failed", problem=explain(error))
        else:
            self._add_result(name, result)
        finally:
            self._update(name, seconds=time.monotonic() - started, usage=subject.usage)

    def _add_result(self, name: str, result: SubjectResult) -> None:
        self.results[name] = result
        mean = fmean(grades.filled(result.values))
        figures = {"mean": mean, "interval": result.interval, "won": result.won}
        self._update(name, state="finished", done=self.board.count, **figures)
        for one, own in self.results.items():
            gaps = {
                other: gap(theirs.values, own.values, graded=self.board.unit == "example")
                for other, theirs in self.results.items()
                if other != one
            }
            self._update(one, gaps=gaps)
        warnings = (f"{name}: {warning}" for warning in result.warnings)
        self.board = self.board.model_copy(update={"notes": (*self.board.notes, *warnings)})

    def _update(self, name: str, **changes: object) -> None:
        scores = (s.model_copy(update=changes) if s.name == name else s for s in self.board.marks)
        self.board = self.board.model_copy(update={"marks": tuple(scores)})


def reference_of(board: Scoreboard) -> str:
    """Name the policy that differences are from: the first with a result.

    It is not the best one, since luck helps to choose that, and all others would look worse.
    """
    return next((score.name for score in board.marks if score.mean is not None), "")


def spending_record(usage: Usage, *, mock: bool) -> dict[str, Any]:
    """The keys of a JSON line that tell what was spent."""
    record = dict(usage)
    if usage.unpriced_calls:
        record["cost_usd"] = None
    return record | {"mock": True} if mock else record
