"""Rollouts in which a teacher says what it would do at every step."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from coachbox.configs import EnvConfig
from coachbox.envs.core.host_env import HostEnv
from coachbox.envs.core.hosted import CompiledEnv, HostedEnv
from coachbox.envs.core.jax_env import JaxEnv
from coachbox.envs.core.spec import Observations, Sight
from coachbox.envs.core.vector_env import VectorStep
from coachbox.envs.registry import stand_in
from coachbox.envs.vector.serial import SerialEnvs
from coachbox.envs.vector.sights import leafwise
from coachbox.trainers.evaluation.episodes import as_taken
from coachbox.trainers.policies.policy import Turn
from coachbox.trainers.policies.rules.table import RuleTable
from coachbox.trainers.ppo.rollouts.collect import rollout_in_jax
from coachbox.trainers.ppo.rollouts.experience import Experience
from coachbox.trainers.ppo.rollouts.on_host import rollout_on_host
from coachbox.trainers.ppo.state import TrainState

Advise = Callable[[Sequence[Turn]], NDArray[Any] | None]
"""A teacher's `act`, which gives None if it can no longer be asked."""


class Demonstrations(NamedTuple):
    """As many steps as a rollout of PPO has."""

    experience: Experience
    """Its actions are the teacher's where `taught`, and elsewhere the network's."""
    taught: Array  # [time, env]


@partial(jax.jit, static_argnums=1)
def lesson_from_rules(
    state: TrainState, env: JaxEnv[Any], table: RuleTable, lead: float
) -> tuple[TrainState, Demonstrations]:
    """In one compiled program. The teacher's action is the one taken with the chance `lead`."""

    def steer(sight: Sight, own: Array, key: Array) -> Array:
        leads = jax.random.bernoulli(key, lead, own.shape[:2] + (1,) * (own.ndim - 2))
        return jnp.where(leads, table.act(sight.observations, env.spec), own)

    state, experience = rollout_in_jax(state, env, steer)
    advice = table.act(experience.steps.sight.observations, env.spec)
    return state, _lesson(experience, advice, jnp.ones(advice.shape[:2], bool))


def lesson_on_host(
    state: TrainState,
    twin: "Twin | None",
    advise: Advise,
    lead: float,
    most_envs: int,
    check: Callable[[], None],
) -> tuple[TrainState, Demonstrations]:
    """From a few new environments, whose rollouts are laid side by side as if they were many.

    `twin` stands in for the original where the critic needs its global state.
    """
    config, parts = state.config, []
    count = max(n for n in range(1, most_envs + 1) if config.num_envs % n == 0)
    with closing(_TutoredEnvs(config.env, count, twin, advise, lead)) as envs:
        playing = state.replace(episodes=None)
        for _ in range(config.num_envs // count):
            playing, experience = rollout_on_host(playing, envs, check)
            parts.append(_lesson(experience, *envs.take_advice()))

    def joined(trees: list[Any], axis: int) -> Any:
        return jax.tree.map(lambda *leaves: np.concatenate(leaves, axis), *trees)

    steps, taught = joined([(part.experience.steps, part.taught) for part in parts], 1)
    memory = joined([part.experience.memory for part in parts], 0)
    return state.replace(key=playing.key), Demonstrations(Experience(steps, memory), taught)


def _lesson(experience: Experience, advice: Any, taught: Any) -> Demonstrations:
    return Demonstrations(
        experience._replace(steps=experience.steps._replace(actions=advice)), taught
    )


class Twin(CompiledEnv):
    """A JAX environment for host players, which shows its global state too."""

    def _sight(self, state: Any) -> Sight:
        return self.env.sight(state)


class _TwinEnv(HostedEnv):
    def global_state(self) -> Any:
        return self._sight.state


class _TutoredEnvs(SerialEnvs):
    """Asks the teacher before every step, and keeps its answers."""

    def __init__(
        self, config: EnvConfig, count: int, twin: Twin | None, advise: Advise, lead: float
    ) -> None:
        token = stand_in.set((config, lambda: _TwinEnv(twin)) if twin else stand_in.get())
        try:
            super().__init__(config, range(count))
        finally:
            stand_in.reset(token)
        self._advise = advise
        self._lead = lead
        self._advice: list[tuple[NDArray[Any], NDArray[np.bool_]]] = []

    def reset(self, seed: int) -> Sight:
        self._generator = np.random.default_rng(seed)
        self._turns = [self._new_turns(env) for env in self._envs]
        self._now = super().reset(seed)
        return self._now

    def step(self, actions: NDArray[Any]) -> VectorStep:
        turns = [seats[env.seat()] for seats, env in zip(self._turns, self._envs, strict=True)]
        for row, turn in enumerate(turns):
            turn.observations = leafwise(partial(_row, row), [self._now.observations])
        said = self._advise(turns)
        advice = actions if said is None else np.array([as_taken(a, self.spec) for a in said])
        self._advice.append((advice.astype(actions.dtype), np.full(len(turns), said is not None)))
        leads = self._generator.random(actions.shape[:2] + (1,) * (actions.ndim - 2)) < self._lead
        step = super().step(np.where(leads, advice, actions))
        self._now = step.sight
        return step

    def take_advice(self) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        """A `Demonstrations`'s actions and `taught`, for the steps since the last call."""
        (advice, taught), self._advice = zip(*self._advice, strict=True), []
        return np.stack(advice), np.stack(taught)

    def _new_turns(self, env: HostEnv) -> list[Turn]:
        return [Turn(env, None, own) for own in self._generator.spawn(self.spec.seats)]

    def _restart(self, index: int) -> Observations:
        self._turns[index] = self._new_turns(self._envs[index])
        return super()._restart(index)

    def _sight(self, envs: Sequence[HostEnv], batch: Observations) -> Sight:
        sight = super()._sight(envs, batch)
        states = [env.global_state() for env in envs if isinstance(env, _TwinEnv)]
        return sight._replace(state=np.array(states)) if states else sight


def _row(index: int, batch: Sequence[Any]) -> Any:
    return batch[0][index]
