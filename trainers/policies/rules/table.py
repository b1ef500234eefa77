"""A team's rules as arrays of one fixed shape, which NumPy and compiled JAX read alike."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from coachbox.envs import EnvSpec
from coachbox.trainers.policies.policy import Turn
from coachbox.trainers.policies.rules.language import MAX_RULES, Rules, action_value


class RuleTable(NamedTuple):
    """Each rule as bounds: it holds where every field lies from `low` to `high`.

    Unused rows repeat the `otherwise` rule.
    """

    low: Any  # [rule, field, agent]
    high: Any  # [rule, field, agent]
    actions: Any  # [rule, agent]

    @classmethod
    def of(cls, team: Sequence[Rules], spec: EnvSpec) -> "RuleTable":
        """The table of one rule list for each agent."""
        column = cache(lambda rules: _column(rules, spec))
        return cls(*(np.stack(part, axis=-1) for part in zip(*map(column, team), strict=True)))

    def fired(self, observations: Any) -> Any:
        """The index of the deciding rule as [..., agent], for [..., agent, field]."""
        return self._first_holding(observations, np.arange(MAX_RULES))

    def act(self, observations: Any, spec: EnvSpec) -> Any:
        """The actions for observations of [..., agent, field]."""
        actions = self._first_holding(observations, self.actions)
        return actions if isinstance(spec.action_space, Discrete) else actions[..., None]

    def _first_holding(self, observations: Any, results: Any) -> Any:
        xp = observations.__array_namespace__()
        seen = xp.swapaxes(observations, -1, -2)[..., None, :, :]
        holds = ((self.low <= seen) & (seen <= self.high)).all(axis=-2)  # [..., rule, agent]
        chosen = results[-1]
        for rule in reversed(range(MAX_RULES - 1)):
            chosen = xp.where(holds[..., rule, :], results[rule], chosen)
        return chosen


class RulePolicy:
    """Each agent follows its own rules."""

    def __init__(self, team: Sequence[Rules], spec: EnvSpec) -> None:
        self.rules = tuple(team)
        self.table = RuleTable.of(team, spec)
        self._spec = spec

    def act(self, turns: Sequence[Turn]) -> NDArray[Any]:
        observations = np.stack([turn.observations for turn in turns])
        return np.asarray(self.table.act(observations, self._spec))


def _column(rules: Rules, spec: EnvSpec) -> RuleTable:
    names = [field.name for field in spec.fields]
    low = np.full((MAX_RULES, len(names)), -np.inf, np.float32)
    high = -low
    for place, rule in enumerate(rules):
        for field, operator, value in rule.when:
            at, bound = (place, names.index(field)), np.float32(value)
            if operator in ("<", ">"):
                # XLA takes the numbers nearest to 0 for 0 itself, so step at least past those.
                step = max(abs(np.spacing(bound)), np.finfo(np.float32).tiny)
                bound = bound - step if operator == "<" else bound + step
            if operator[0] != "<":
                low[at] = max(low[at], bound)
            if operator[0] != ">":
                high[at] = min(high[at], bound)
    actions = [action_value(rule.action, spec) for rule in rules]
    actions += actions[-1:] * (MAX_RULES - len(rules))
    discrete = isinstance(spec.action_space, Discrete)
    return RuleTable(low, high, np.array(actions, np.int32 if discrete else np.float32))
