"""What separates good episodes from bad ones."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from coachbox.trainers.textgrad.team.episodes.transcript import Transcript

_MOST_SHOWN = 6
_LEAST_EFFECT = 2
"""The gap between the groups, in standard errors."""


def fields_compared(
    bad: Sequence[Transcript], good: Sequence[Transcript], agents: Collection[str]
) -> str:
    """Describe the figures of these agents' fields that differ most between two groups."""
    groups = [[*filter(None, (_figures(one, agents) for one in group))] for group in (bad, good)]
    if min(map(len, groups)) < 2:
        return ""
    names = [*groups[0][0]]
    worst, best = (np.array([[one[name] for name in names] for one in group]) for group in groups)
    gaps = abs(worst.mean(axis=0) - best.mean(axis=0))
    errors = np.sqrt(sum(one.var(axis=0, ddof=1) / len(one) for one in (worst, best)))
    effects = gaps / (errors + 1e-9)
    lines = [
        f"- {names[n]}: {worst[:, n].mean():.3g} in the worst, {best[:, n].mean():.3g} in the best"
        for n in np.argsort(-effects)[:_MOST_SHOWN]
        if effects[n] >= _LEAST_EFFECT
    ]
    heading = f"What differs most between the {len(worst)} worst and the {len(best)} best episodes:"
    return "\n".join([heading, *lines]) if lines else ""


def rule_shares(episodes: Sequence[Transcript], agents: Collection[str]) -> dict[int, float]:
    """Each rule's share of these agents' decisions near the action, by its number."""
    fired = Counter(
        step["rules"][name]
        for episode in episodes
        for step in episode["transitions"]
        for name in step["observations"]
        if name in agents
    )
    return {rule: count / fired.total() for rule, count in fired.items()}


def _figures(episode: Transcript, agents: Collection[str]) -> dict[str, float]:
    views = [
        view
        for step in episode["transitions"]
        for name, view in step["observations"].items()
        if name in agents and isinstance(view, dict)
    ]
    figures: dict[str, float] = {}
    for field in views[0] if views else ():
        values = np.array([view[field] for view in views])
        figures |= {
            f"{field} at the start": values[0],
            f"{field} on average": values.mean(),
            f"{field}'s distance from 0": abs(values).mean(),
            f"{field} at the end": values[-1],
        }
    return figures
