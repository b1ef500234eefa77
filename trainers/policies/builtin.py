"""Players that need no training."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from coachbox.configs import ConfigError, Pistonball
from coachbox.envs import EnvSpec
from coachbox.envs.pistonball.formula import formula_actions
from coachbox.trainers.policies.policy import PolicySource, Turn


class RandomPolicy:
    """Every agent draws its action uniformly."""

    def __init__(self, spec: EnvSpec) -> None:
        self._spec = spec

    def act(self, turns: Sequence[Turn]) -> NDArray[Any]:
        generators = [turn.generator for turn in turns]
        space, agents = self._spec.action_space, self._spec.num_agents
        if isinstance(space, Discrete):
            return np.stack([rng.integers(space.n, size=agents) for rng in generators])
        shape = (agents, *space.shape)
        return np.stack([rng.uniform(space.low, space.high, shape) for rng in generators])


class FormulaPolicy:
    """Pistonball's formula agent."""

    def __init__(self, spec: EnvSpec, k: float = 0.1, tau: float = 4.0) -> None:
        if not spec.fields:
            raise ConfigError("rule reads named fields, not pixels. Use --set observation=state.")
        self._formula = partial(formula_actions, spec=spec, k=k, tau=tau)

    def act(self, turns: Sequence[Turn]) -> NDArray[Any]:
        observations = np.stack([turn.observations for turn in turns])
        return self._formula(observations)


BUILTIN_POLICIES = {
    "random": PolicySource(env=None, create=RandomPolicy),
    "rule": PolicySource(env=Pistonball(), create=FormulaPolicy),
}
