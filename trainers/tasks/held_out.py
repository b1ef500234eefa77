"""Reporting a run's scores on its test part."""

from collections.abc import Sequence

from coachbox.trainers.evaluation.examples import evaluated
from coachbox.trainers.host import RunContext


def report_baseline(context: RunContext, scores: Sequence[float]) -> None:
    """Report the start's scores, unless the run has reported the same before."""
    event, known = evaluated("baseline", 0, scores), context.view.scores.get("baseline")
    if known is None or (known.score, known.count) != (event.score, event.count):
        context.emit(event)
