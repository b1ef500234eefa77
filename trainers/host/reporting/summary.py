"""How far a run has come and what it has spent, for whoever ends it."""

from typing import Any

from coachbox.runlog import RunDirectory, RunView
from coachbox.runlog.records.events import Ending, Summary, Usage


def summary_of(run: RunDirectory, view: RunView, status: Ending, reason: str | None) -> Summary:
    """A summary of steps and spending. A host that has trained adds the scores and the pace."""
    return Summary(
        status=status,
        run_dir=str(run.path),
        steps=view.step,
        reason=reason,
        mock=view.plan.mock or None,
        **(_spending(view.usage) if view.usage else {}),
    )


def _spending(usage: Usage) -> dict[str, Any]:
    """The summary's usage fields. The cost is None if any call had no price."""
    return usage.model_dump() | {
        "cost_usd": None if usage.unpriced_calls else usage.cost_usd,
        "estimated_calls": usage.estimated_calls or None,
        "unpriced_calls": usage.unpriced_calls or None,
    }
