"""A time limit on a JAX environment."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from coachbox.envs.core.jax_env import JaxEnv, Outcome
from coachbox.envs.core.spec import Observations, Sight
from coachbox.runlog.records.scene import Scene


class Timed(NamedTuple):
    """A state and its age."""

    inner: Any
    steps: Array


class JaxTimeLimit(JaxEnv[Timed]):
    """Truncates an episode that has not ended after `max_steps`."""

    def __init__(self, env: JaxEnv[Any], max_steps: int) -> None:
        self._env = env
        self._max_steps = max_steps
        self.spec = env.spec
        self.backend = env.backend
        self.frames_per_second = env.frames_per_second

    def reset(self, key: Array) -> Timed:
        return Timed(self._env.reset(key), jnp.zeros((), jnp.int32))

    def step(self, state: Timed, actions: Array, key: Array) -> tuple[Timed, Outcome]:
        inner, outcome = self._env.step(state.inner, actions, key)
        steps = state.steps + 1
        late = (steps >= self._max_steps) & jnp.logical_not(outcome.terminated)
        return Timed(inner, steps), outcome._replace(truncated=late | outcome.truncated)

    def observe(self, state: Timed) -> Observations:
        return self._env.observe(state.inner)

    def global_state(self, state: Timed) -> Array | None:
        return self._env.global_state(state.inner)

    def legal_actions(self, state: Timed) -> Array | None:
        return self._env.legal_actions(state.inner)

    def seat(self, state: Timed) -> Array | None:
        return self._env.seat(state.inner)

    def sight(self, state: Timed) -> Sight:
        return self._env.sight(state.inner)

    def action_scores(self, state: Timed) -> Array | None:
        return self._env.action_scores(state.inner)

    def scripted_actions(self, state: Timed) -> Array | None:
        return self._env.scripted_actions(state.inner)

    def scene(self, state: Timed) -> Scene | None:
        return self._env.scene(state.inner)

    def overview(self, state: Timed) -> dict[str, float]:
        return self._env.overview(state.inner)
