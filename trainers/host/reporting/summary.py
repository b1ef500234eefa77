"""How far a run has come and what it has spent, for whoever ends it."""

from coachbox.runlog import RunDirectory, RunView
from coachbox.runlog.records.events import Ending, Summary


def summary_of(run: RunDirectory, view: RunView, status: Ending, reason: str | None) -> Summary:
    """A summary of steps and spending. A host that has trained adds the scores and the pace."""
    spent = {}
    if usage := view.usage:
        spent = usage.model_dump() | {
            "cost_usd": None if usage.unpriced_calls else usage.cost_usd,
            "estimated_calls": usage.estimated_calls or None,
            "unpriced_calls": usage.unpriced_calls or None,
        }
    mock = view.plan.mock or None
    return Summary(
        status=status, run_dir=str(run.path), steps=view.step, reason=reason, mock=mock, **spent
    )
