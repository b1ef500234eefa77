"""The steps that a policy meets, as a table over which rules can be worked out."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from coachbox.configs import EnvConfig
from coachbox.envs import EnvSpec
from coachbox.trainers.evaluation.episodes import play_episodes
from coachbox.trainers.policies.policy import Policy, Turn
from coachbox.trainers.policies.rules.language import (
    OPERATORS,
    Action,
    Condition,
    Rules,
    action_sums,
)
from coachbox.trainers.policies.rules.sums import Sum, change_of
from coachbox.trainers.policies.rules.table import now_and_before

_TESTS = dict(
    zip(OPERATORS, [operator.lt, operator.le, operator.gt, operator.ge, operator.eq], strict=True)
)
Array = NDArray[Any]


class Visits:
    """Steps of single agents: the fields and their changes, and an action for each."""

    def __init__(self, spec: EnvSpec, inputs: Array, actions: Array) -> None:
        self.spec = spec
        self.inputs = inputs  # [step, field and then change]
        self.actions = actions  # [step, dimension]
        names = [field.name for field in spec.fields]
        self._columns = dict(zip([*names, *map(change_of, names)], inputs.T, strict=True))

    def __len__(self) -> int:
        return len(self.inputs)

    def __add__(self, other: "Visits") -> "Visits":
        inputs, actions = [self.inputs, other.inputs], [self.actions, other.actions]
        return Visits(self.spec, np.concatenate(inputs), np.concatenate(actions))

    def at(self, steps: Array) -> "Visits":
        return Visits(self.spec, self.inputs[steps], self.actions[steps])

    def product(self, factors: Sequence[str]) -> Array:
        values = np.ones(len(self), np.float32)
        for factor in factors:
            values = values * self._columns[factor]
        return values

    def value(self, terms: Sum) -> Array:
        return np.asarray(sum(weight * self.product(factors) for weight, factors in terms))

    def hold(self, when: Sequence[Condition]) -> Array:
        """Where all the conditions hold."""
        holds = np.ones(len(self), np.bool_)
        for left, test, right in when:
            holds &= _TESTS[test](self.value(left), self.value(right))
        return holds

    def fired(self, rules: Rules) -> Array:
        """The index of the rule that decides each step."""
        return np.asarray(np.argmax([self.hold(rule.when) for rule in rules], axis=0))

    def taking(self, action: Action) -> Array:
        """What an action comes to, as [step, dimension], within its bounds."""
        values = np.stack([*map(self.value, action_sums(action, self.spec))], axis=-1)
        return _bounded(values, self.spec)

    def decisions(self, rules: Rules) -> Array:
        """What the rules do, as [step, dimension]."""
        offered = np.array([self.taking(rule.action) for rule in rules])
        return np.asarray(offered[self.fired(rules), np.arange(len(self))])

    def agreement(self, actions: Array) -> Array:
        """How close other actions are to the recorded ones, from 0 to 1 at each step."""
        space = self.spec.action_space
        if not isinstance(space, Box):
            return np.asarray(actions[:, 0] == self.actions[:, 0], np.float32)
        widths = np.where(space.high > space.low, space.high - space.low, 1)
        return np.asarray(1 - (abs(actions - self.actions) / widths).mean(axis=1))


class Recorder:
    """A policy that plays as the `player` does, and notes what the `teacher` would do."""

    def __init__(self, player: Policy, agents: Array, teacher: Policy | None = None) -> None:
        """Only the steps of the `agents` that are true are kept. The player may teach itself."""
        self.teacher_remembers = False
        self._player, self._agents, self._teacher = player, agents, teacher

    def act(self, turns: Sequence[Turn]) -> Array:
        # Each has its own memory. A teacher sees every move, so its is of the real episode.
        own, taught = ([self._copy(turn, who) for turn in turns] for who in range(2))
        played = self._player.act(turns)
        advice = self._teacher.act(taught) if self._teacher else played
        self.teacher_remembers |= any(turn.memory is not None for turn in taught)
        for turn, now, before, actions in zip(turns, *now_and_before(own), advice, strict=True):
            present = turn.env.present()
            kept = self._agents if present is None else self._agents & present
            self._inputs.append(np.hstack([now, now - before])[kept])
            self._actions.append(actions.reshape(len(now), -1)[kept])
        return played

    def record(
        self, env: EnvConfig, spec: EnvSpec, seeds: Sequence[int], check: Callable[[], None]
    ) -> Visits:
        """Play an episode for each seed."""
        self._inputs: list[Array] = []
        self._actions: list[Array] = []
        self._copies: dict[tuple[int, int], tuple[Turn, Turn]] = {}
        for _ in play_episodes(lambda _: self, env, seeds, check=check):
            pass
        inputs = np.concatenate(self._inputs, dtype=np.float32)
        visits = Visits(spec, inputs, _bounded(np.concatenate(self._actions), spec))
        return visits.at(np.flatnonzero(np.isfinite(inputs).all(axis=1)))

    def _copy(self, turn: Turn, who: int) -> Turn:
        # The original is kept too, so that no later turn can have its id.
        if (id(turn), who) not in self._copies:
            self._copies[id(turn), who] = turn, replace(turn, memory=None)
        copy = self._copies[id(turn), who][1]
        copy.observations = turn.observations
        return copy


def _bounded(actions: Array, spec: EnvSpec) -> Array:
    space = spec.action_space
    return actions.clip(space.low, space.high) if isinstance(space, Box) else actions
