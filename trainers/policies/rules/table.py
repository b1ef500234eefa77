"""A team's rules as arrays, which NumPy and compiled JAX read alike."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from coachbox.envs import EnvSpec
from coachbox.trainers.policies.policy import Turn
from coachbox.trainers.policies.rules.language import (
    Condition,
    Rules,
    action_sums,
    factors_of,
    terms_of,
)
from coachbox.trainers.policies.rules.sums import MAX_FACTORS, Sum, change_of, field_of

Sizes = tuple[int, int, int, int]
"""A table's numbers of rules, conditions, products and agents."""


class RuleTable(NamedTuple):
    """Each sum as weights on the products that the team uses, and each condition as its bounds.

    Zeros pad every axis. Where all agents have the same rules, the agents' axis may be of one.
    Tables may be stacked along first axes, which then go with those of the observations.
    """

    factors: Any  # [product * MAX_FACTORS, 1], as places among 1, the fields and their changes
    weights: Any  # [condition, product, agent]
    low: Any  # [condition, agent]
    high: Any  # [condition, agent]
    needs: Any  # [rule, condition, agent]
    actions: Any  # [rule, dimension, product, agent]

    @classmethod
    def of(cls, team: Sequence[Rules], spec: EnvSpec, sizes: Sizes | None = None) -> "RuleTable":
        """The table of one rule list for each agent."""
        rules, conditions, count, agents = sizes or sizes_of([team])
        names = [field.name for field in spec.fields]
        places = {name: n for n, name in enumerate([*names, *map(change_of, names)], start=1)}
        products = _products(team)
        factors = np.zeros((count, MAX_FACTORS), np.int32)
        for row, product in zip(factors, products, strict=False):
            row[: len(product)] = [places[factor] for factor in product]

        def weights_of(terms: Sum) -> NDArray[np.float64]:
            row = np.zeros(count)
            for weight, product in terms:
                row[products.index(product)] += weight
            return row

        @cache
        def column(own: Rules) -> tuple[NDArray[Any], ...]:
            weights = np.zeros((conditions, count), np.float32)
            bounds = np.zeros((2, conditions), np.float32)
            needs = np.zeros((rules, conditions), np.bool_)
            tests = [(place, one) for place, rule in enumerate(own) for one in rule.when]
            for row, (place, one) in enumerate(tests):
                margin = weights_of(one.left) - weights_of(one.right)
                weights[row, 1:], needs[place, row] = margin[1:], True
                bounds[:, row] = _bounds(one, -margin[0])
            given = [[*map(weights_of, action_sums(rule.action, spec))] for rule in own]
            actions = np.array(given + given[-1:] * (rules - len(own)), np.float32)
            is_continuous = isinstance(spec.action_space, Box)
            return weights, *bounds, needs, actions if is_continuous else actions[..., :1]

        parts = zip(*map(column, team[:agents]), strict=True)
        return cls(factors.reshape(-1, 1), *(np.stack(part, axis=-1) for part in parts))

    def fired(self, observations: Any, previous: Any) -> Any:
        """The index of the deciding rule as [..., agent], for [..., agent, field]."""
        return self._first_holding(self._values(observations, previous))

    def act(self, observations: Any, previous: Any, spec: EnvSpec) -> Any:
        """The actions for observations of [..., agent, field], and those of the step before."""
        xp, space = observations.__array_namespace__(), spec.action_space
        values = self._values(observations, previous)
        rules = np.arange(self.needs.shape[-3])[:, None]
        decides = (self._first_holding(values)[..., None, :] == rules)[..., None, :]
        if not isinstance(space, Box):
            return (self.actions[..., 0, :] * decides).sum(axis=(-3, -2)).astype(np.int32)
        offered = _sums(self.actions, values[..., None, None, :, :])
        chosen = xp.swapaxes(xp.where(decides, offered, 0).sum(axis=-3), -1, -2)
        return xp.minimum(xp.maximum(chosen, space.low), space.high)

    def _values(self, observations: Any, previous: Any) -> Any:
        """Each product, as [..., product, agent]."""
        xp = observations.__array_namespace__()
        now, before = (xp.swapaxes(x, -1, -2).astype(np.float32) for x in (observations, previous))
        inputs = xp.concatenate([xp.ones_like(now[..., :1, :]), now, now - before], axis=-2)
        places = self.factors[(None,) * (inputs.ndim - self.factors.ndim)]
        taken = xp.take_along_axis(inputs, places, axis=-2)
        return taken[..., 0::3, :] * taken[..., 1::3, :] * taken[..., 2::3, :]

    def _first_holding(self, values: Any) -> Any:
        sums = _sums(self.weights, values[..., None, :, :])
        fails = ~((self.low <= sums) & (sums <= self.high))
        return (self.needs & fails[..., None, :, :]).any(axis=-2).argmin(axis=-2)


class RulePolicy:
    """Each agent follows its own rules. A turn's memory is its last observations."""

    def __init__(self, team: Sequence[Rules], spec: EnvSpec) -> None:
        self.rules = tuple(team)
        self.table = RuleTable.of(team, spec)
        self.remembers = any(f != field_of(f) for own in set(team) for f in factors_of(own))
        self._spec = spec

    def act(self, turns: Sequence[Turn]) -> NDArray[Any]:
        return np.asarray(self.table.act(*now_and_before(turns), self._spec))


def now_and_before(turns: Sequence[Turn]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The turns' observations and their last ones, which these then replace in their memory."""
    now = np.array([turn.observations for turn in turns])
    before = np.array([t.observations if t.memory is None else t.memory for t in turns])
    for turn, seen in zip(turns, now, strict=True):
        turn.memory = seen
    return now, before


def sizes_of(teams: Sequence[Sequence[Rules]]) -> Sizes:
    """The least sizes that hold any of these teams."""
    lists = {rules for team in teams for rules in team}
    return (
        max(map(len, lists)),
        max(1, *(sum(len(rule.when) for rule in rules) for rules in lists)),
        max(len(_products(team)) for team in teams),
        max(len(team) if len(set(team)) > 1 else 1 for team in teams),
    )


def stacked(teams: Sequence[Sequence[Rules]], spec: EnvSpec, sizes: Sizes) -> RuleTable:
    """The teams' tables, along a first axis."""
    tables = (RuleTable.of(team, spec, sizes) for team in teams)
    return RuleTable(*map(np.stack, zip(*tables, strict=True)))


def _sums(weights: Any, values: Any) -> Any:
    """A value that is infinite or no number reaches only the sums that name it."""
    return (weights * values.__array_namespace__().where(weights != 0, values, 0)).sum(axis=-2)


def _products(team: Sequence[Rules]) -> list[tuple[str, ...]]:
    used = (term.factors for rules in dict.fromkeys(team) for term in terms_of(rules))
    return [*dict.fromkeys([(), *used])]


def _bounds(condition: Condition, number: float) -> tuple[float, float]:
    """Where a sum lies that compares so with a number."""
    operator, bound = condition.operator, np.float32(number)
    if operator in ("<", ">"):
        # XLA takes the numbers nearest to 0 for 0 itself, so step at least past those.
        step = max(abs(np.spacing(bound)), np.finfo(np.float32).tiny)
        bound = bound - step if operator == "<" else bound + step
    return (
        -np.inf if operator[0] == "<" else float(bound),
        np.inf if operator[0] == ">" else float(bound),
    )
