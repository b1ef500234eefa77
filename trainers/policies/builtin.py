"""Players that need no training."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from gymnasium.spaces import Box, MultiDiscrete
from numpy.typing import NDArray

from coachbox.configs import ConfigError, Pistonball
from coachbox.envs import EnvSpec
from coachbox.envs.core.host_env import HostEnv
from coachbox.envs.core.words import ONLY_A_MODEL
from coachbox.envs.pistonball.formula import formula_actions
from coachbox.envs.pistonball.world import fields
from coachbox.trainers.policies.mcts import MCTSPolicy
from coachbox.trainers.policies.policy import PolicySource, Turn

_MOST_SIMULATIONS = 1_000_000


class NoSuchPlayerError(ConfigError):
    """The environment lacks what a built-in player needs."""


@dataclass
class RandomPolicy:
    """Every agent draws uniformly from its legal actions."""

    spec: EnvSpec

    def __post_init__(self) -> None:
        if self.spec.in_text:
            raise NoSuchPlayerError(f"random can't play this environment: {ONLY_A_MODEL}.")

    def act(self, turns: Sequence[Turn]) -> NDArray[Any]:
        return np.stack([self._draw(turn) for turn in turns])

    def _draw(self, turn: Turn) -> NDArray[Any]:
        space, agents, rng = self.spec.action_space, self.spec.num_agents, turn.generator
        if isinstance(space, Box):
            return _draw_from_box(space, (agents, *space.shape), rng)
        if (legal := turn.env.legal_actions()) is not None:
            return _any_of(legal, rng)
        if isinstance(space, MultiDiscrete):
            return rng.integers(space.nvec, size=(agents, *space.shape))
        return rng.integers(space.n, size=agents)


@dataclass
class GreedyPolicy:
    """Takes the legal action that the environment scores best. Ties are broken at random."""

    spec: EnvSpec

    def act(self, turns: Sequence[Turn]) -> NDArray[Any]:
        return np.stack([self._choose(turn) for turn in turns])

    def _choose(self, turn: Turn) -> NDArray[Any]:
        if (scores := turn.env.action_scores()) is None:
            raise NoSuchPlayerError(
                "greedy can't play this environment, which gives no scores for its actions. "
                "Use random."
            )
        legal = turn.env.legal_actions()
        allowed = np.ones(scores.shape, bool) if legal is None else np.asarray(legal, bool)
        scores = np.where(allowed & ~np.isnan(scores), scores, -np.inf)
        return _any_of(allowed & (scores == scores.max(axis=-1, keepdims=True)), turn.generator)


@dataclass
class ScriptedPolicy:
    """The environment's own scripted player. Pistonball's is the formula."""

    spec: EnvSpec

    def act(self, turns: Sequence[Turn]) -> NDArray[Any]:
        scripted = [turn.env.scripted_actions() for turn in turns]
        if known := [actions for actions in scripted if actions is not None]:
            return np.stack(known)
        if self.spec.fields == fields(self.spec.num_agents) or _is_pistonball(turns[0].env):
            return FormulaPolicy(self.spec).act(turns)
        raise NoSuchPlayerError(
            "rule can't play this environment, which has no scripted player. Use random."
        )


class FormulaPolicy:
    """Pistonball's formula agent."""

    def __init__(self, spec: EnvSpec, k: float = 0.1, tau: float = 4.0) -> None:
        if not spec.fields:
            raise ConfigError("rule reads named fields, not pixels. Use --set observation=state.")
        self._formula = partial(formula_actions, spec=spec, k=k, tau=tau)

    def act(self, turns: Sequence[Turn]) -> NDArray[Any]:
        observations = np.stack([turn.observations for turn in turns])
        return self._formula(observations)


def _is_pistonball(env: HostEnv) -> bool:
    from coachbox.envs.pistonball.real import RealPistonball

    return isinstance(env, RealPistonball)


def _any_of(allowed: NDArray[np.bool_], rng: np.random.Generator) -> NDArray[Any]:
    """Choose one true index of each row at random. A row with none gets 0."""
    return np.asarray(np.where(allowed, rng.random(allowed.shape), -1).argmax(axis=-1))


def _draw_from_box(space: Box, shape: tuple[int, ...], rng: np.random.Generator) -> NDArray[Any]:
    """Draw from a box. Gymnasium's `sample` can't draw from the turn's own generator."""
    if space.low.dtype.kind != "f":
        return rng.integers(space.low.astype(int), space.high.astype(int), shape, endpoint=True)
    if space.is_bounded():
        return rng.uniform(space.low, space.high, shape)
    below, above = space.bounded_below, space.bounded_above
    low, high = np.where(below, space.low, 0), np.where(above, space.high, 0)
    within, noise = low + (high - low) * rng.random(shape), rng.normal(size=shape)
    draws = [within, low + abs(noise), high - abs(noise)]
    return np.asarray(np.select([below & above, below, above], draws, noise))


BUILTIN_POLICIES = {
    "random": PolicySource(env=None, create=RandomPolicy),
    "greedy": PolicySource(env=None, create=GreedyPolicy),
    "rule": PolicySource(env=Pistonball(), create=ScriptedPolicy),
}


def builtin_policy(name: str) -> PolicySource | None:
    """One of those, or `mcts:SIMULATIONS`."""
    kind, colon, count = name.partition(":")
    if (kind, colon) != ("mcts", ":"):
        return BUILTIN_POLICIES.get(name)
    if not (re.fullmatch("[0-9]{1,7}", count) and 2 <= int(count) <= _MOST_SIMULATIONS):
        raise ConfigError(
            f"{name}: give the simulations for each move, from 2 to {_MOST_SIMULATIONS:,}, as in "
            "mcts:100."
        )
    return PolicySource(env=None, create=partial(MCTSPolicy, simulations=int(count)))
