"""The conditions and actions that proposals are made of. Every number in them is a round one."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from coachbox.envs import EnvSpec, ObservationField
from coachbox.trainers.policies.rules.language import Condition, Rules, action_value, briefing_of

_THRESHOLDS = 40
"""About how many thresholds a field gets."""
_CATEGORIES = 8
"""A field that moves in steps, and has no more values than this, may be tested for equality."""
_LEVELS = 5
"""How many values of a continuous action are tried."""
_TESTS = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
}


class Vocabulary:
    """Places thresholds among the values that the teacher has seen, so fields need no bounds."""

    def __init__(self, spec: EnvSpec, observations: NDArray[np.float32]) -> None:
        self.spec = spec
        self.columns = {field.name: column for column, field in enumerate(spec.fields)}
        self.steps: dict[str, float] = {}
        """The distance between each field's thresholds."""
        self.conditions: list[Condition] = []
        for field, values in zip(spec.fields, observations.T, strict=True):
            self._add(field, values[np.isfinite(values)])
        self.actions = _actions(spec)

    def holds(
        self, conditions: Sequence[Condition], observations: NDArray[np.float32]
    ) -> NDArray[np.bool_]:
        """Whether each condition holds at each step, as [condition, step]."""
        rows = [
            _TESTS[operator](observations[:, self.columns[field]], np.float32(value))
            for field, operator, value in conditions
        ]
        return np.array(rows, bool).reshape(len(conditions), len(observations))

    def agreement(self, action: str | float, taught: NDArray[Any]) -> NDArray[np.float32]:
        """How close an action is to each of the teacher's, from 0 to 1."""
        space, value = self.spec.action_space, action_value(action, self.spec)
        if not isinstance(space, Box):
            return np.asarray(taught == value, np.float32)
        low, high = space.low[0], space.high[0]
        return np.asarray(1 - abs(taught.clip(low, high) - value) / (high - low), np.float32)

    def compare(
        self, rules: Rules, observations: NDArray[np.float32], taught: NDArray[Any]
    ) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """For each step, the index of the rule that decides, and its agreement with the teacher."""
        fired = np.argmax([self.holds(when, observations).all(axis=0) for when, _ in rules], axis=0)
        return fired, np.choose(fired, [self.agreement(action, taught) for _, action in rules])

    def _add(self, field: ObservationField, values: NDArray[np.float32]) -> None:
        if not len(values) or not np.ptp(values):
            return
        distinct = np.unique(values)
        if len(distinct) <= (_CATEGORIES if field.step else 0):
            self.conditions += [Condition(field.name, "==", tidy(one)) for one in distinct]
            if len(distinct) == 2:
                return
        low, high = np.quantile(values, [0.01, 0.99])
        if low == high:
            low, high = distinct[[0, -1]]
        step = max(field.step, round_number(float(high - low) / _THRESHOLDS))
        self.steps[field.name] = step
        self.conditions += [
            Condition(field.name, operator, tidy(multiple * step))
            for multiple in range(math.floor(low / step), math.ceil(high / step) + 1)
            for operator in "<>"
        ]


def round_number(value: float) -> float:
    """The nearest of ..., 0.5, 1, 2, 5, 10, ... to a positive number, by ratio."""
    scale = 10.0 ** math.floor(math.log10(value))
    return min((digit * scale for digit in (1, 2, 5, 10)), key=lambda n: abs(math.log(n / value)))


def tidy(value: float) -> float:
    """Round away floating-point noise, and the sign of a zero."""
    return float(f"{value:.7g}") + 0.0


def _actions(spec: EnvSpec) -> list[str | float]:
    space, named = spec.action_space, briefing_of(spec).actions
    if not isinstance(space, Box):
        return [*named]
    levels = (float(f"{n:.2g}") for n in np.linspace(space.low[0], space.high[0], _LEVELS))
    unnamed = [n for n in levels if n not in named.values() and action_value(n, spec) is not None]
    return [*named, *unnamed]
