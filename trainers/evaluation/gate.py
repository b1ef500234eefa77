"""Keeping a change to a policy only when measurement supports it."""

from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import Any, TypeVar

from numpy.typing import NDArray

from coachbox.runlog.records.team import Team, Verdict, Version
from coachbox.trainers.evaluation.verdicts import judge

Policy = TypeVar("Policy")


def gate(
    team: Mapping[str, Policy],
    changes: Sequence[Mapping[str, Policy]],
    measure: Callable[[Mapping[str, Policy]], NDArray[Any]],
    max_singles: int | None = None,
) -> list[Verdict]:
    """Decide for each change whether to keep it. A change gives some agents new policies.

    All changes are tried together. If that fails, the first `max_singles` are tried alone, each
    on top of those already kept. `measure` must play the same starts whenever it is called.
    """
    if not changes:
        return []
    before = measure(team)
    together = {**team, **{name: policy for change in changes for name, policy in change.items()}}
    verdicts = [judge(before, measure(together))] * len(changes)
    if verdicts[0].kept or len(changes) == 1:
        return verdicts

    singles = changes[:max_singles]
    for place, change in enumerate(singles):
        after = measure({**team, **change})
        verdicts[place] = judge(before, after, len(singles)).model_copy(update={"alone": True})
        if verdicts[place].kept:
            team, before = {**team, **change}, after
    return verdicts


def gated(
    team: Team,
    rewrites: Sequence[Version],
    measure: Callable[[Mapping[str, str]], NDArray[Any]],
    seed: int,
    max_singles: int | None = None,
) -> list[Version]:
    """Put the usable rewrites of a team's texts through `gate`, and add its verdicts to them."""
    usable = [version for version in rewrites if version.kept]
    Random(seed).shuffle(usable)  # So that the same agents do not always get the single tries.
    changes = [dict.fromkeys(version.agents, version.text) for version in usable]
    verdicts = gate(team.texts, changes, measure, max_singles)
    judged = {
        version.agents: version.model_copy(
            update={"kept": one.kept, "verdict": one.model_copy(update={"unit": team.unit})}
        )
        for version, one in zip(usable, verdicts, strict=True)
    }
    return [judged.get(version.agents, version) for version in rewrites]
