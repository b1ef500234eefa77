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
from coachbox.trainers.evaluation.verdicts import filled, gap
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
        self.scoreboard = Scoreboard(
            heading=heading,
            unit=unit,
            count=count,
            scores=[PolicyScore(name=one.name, mock=one.mock) for one in subjects],
            notes=list(notes),
            cost_preview=overrides.cost_preview(calls),
        )

    def run(self, show: Callable[[], None] = lambda: None, *, refusal: str | None = None) -> None:
        """Measure each policy, and call `show` as the scoreboard changes.

        Given a `refusal`, skip those that cost money, for that reason.
        """
        for subject, score in zip(self.subjects, self.scoreboard.scores, strict=True):
            if refusal and not all(is_free(one.model) for one in subject.calls):
                score.state, score.problem = "skipped", refusal
            else:
                self._measure(subject, score, show)
            show()

    def records(self) -> Iterator[dict[str, Any]]:
        """The line of `eval --json` for each policy, in the order given."""
        first = self.scoreboard.reference
        for score in self.scoreboard.scores:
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

    def _measure(self, subject: Subject, score: PolicyScore, show: Callable[[], None]) -> None:
        started = time.monotonic()

        def progress(done: int) -> None:
            seconds = time.monotonic() - started
            if not score.seconds or seconds - score.seconds >= _SHOW_SECONDS:
                score.done, score.seconds, score.usage = done, seconds, subject.usage
                show()

        score.state = "measuring"
        try:
            result = subject.measure(self.scoreboard.usage, progress)
        except OverBudgetError:
            score.state = "budget"
            score.problem = "The budget ran out. Raise --budget-usd or --budget-tokens."
        except Exception as error:
            self.errors.append(error)
            score.state, score.problem = "failed", explain(error)
        else:
            self._add_result(score, result)
        finally:
            score.seconds, score.usage = time.monotonic() - started, subject.usage

    def _add_result(self, score: PolicyScore, result: SubjectResult) -> None:
        scoreboard, graded = self.scoreboard, self.scoreboard.unit == "example"
        for other in scoreboard.scores:
            if theirs := self.results.get(other.name):
                score.gaps[other.name] = gap(theirs.values, result.values, graded=graded)
                other.gaps[score.name] = gap(result.values, theirs.values, graded=graded)
        self.results[score.name] = result
        score.state, score.done = "finished", scoreboard.count
        score.mean = fmean(filled(result.values))
        score.interval, score.won = result.interval, result.won
        scoreboard.notes += [f"{score.name}: {warning}" for warning in result.warnings]


def spending_record(usage: Usage, *, mock: bool) -> dict[str, Any]:
    """The keys of a JSON line that tell what was spent."""
    record = dict(usage)
    if usage.unpriced_calls:
        record["cost_usd"] = None
    return record | {"mock": True} if mock else record
