"""How far a run has come and what it has spent, for whoever ends it."""

from typing import Any

from coachbox.runlog import RunDirectory, RunView
from coachbox.runlog.records.events import Ending, Summary, Usage


def summary_of(run: RunDirectory, view: RunView, status: Ending, reason: str | None) -> Summary:
    """Without scores or a pace, which only a host that has trained can vouch for."""
    return Summary(
        status=status,
        run_dir=str(run.path),
        steps=view.step,
        reason=reason,
        mock=view.plan.mock or None,
        **(_spending(view.usage) if view.usage else {}),
    )


def _spending(usage: Usage) -> dict[str, Any]:
    """A part of the cost must not pass for the whole."""
    return usage.model_dump() | {
        "cost_usd": None if usage.unpriced_calls else usage.cost_usd,
        "estimated_calls": usage.estimated_calls or None,
        "unpriced_calls": usage.unpriced_calls or None,
    }
