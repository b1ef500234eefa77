"""Rollouts in which a teacher says what it would do at every step."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from operator import itemgetter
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
from coachbox.trainers.evaluation.episodes import as_taken
from coachbox.trainers.policies.policy import Turn
from coachbox.trainers.policies.rules.table import RuleTable
from coachbox.trainers.ppo.rollouts.collect import rollout_in_jax
from coachbox.trainers.ppo.rollouts.experience import Experience
from coachbox.trainers.ppo.rollouts.on_host import rollout_on_host
from coachbox.trainers.ppo.state import TrainState

AskTeacher = Callable[[Sequence[Turn]], NDArray[Any] | None]
"""A teacher's `act`, which gives None if it can no longer be asked."""


class Demonstrations(NamedTuple):
    """A rollout of PPO's size, labelled by a teacher."""

    experience: Experience
    """Its actions are the teacher's where `taught`, and elsewhere the network's."""
    taught: Array  # [time, env]


@partial(jax.jit, static_argnums=1)
def demonstrate_in_jax(
    state: TrainState, env: JaxEnv[Any], table: RuleTable, teacher_share: float
) -> tuple[TrainState, Demonstrations]:
    """Collect from rules that read no change, and obey them with probability `teacher_share`."""

    def steer(sight: Sight, own: Array, key: Array) -> Array:
        obeyed = jax.random.bernoulli(key, teacher_share, own.shape[:2] + (1,) * (own.ndim - 2))
        return jnp.where(obeyed, table.act(sight.observations, sight.observations, env.spec), own)

    state, experience = rollout_in_jax(state, env, steer)
    seen = experience.steps.sight.observations
    labels = table.act(seen, seen, env.spec)
    return state, _labelled(experience, labels, jnp.ones(labels.shape[:2], bool))


def demonstrate_on_host(
    state: TrainState,
    twin: "Twin | None",
    ask_teacher: AskTeacher,
    teacher_share: float,
    most_envs: int,
    check: Callable[[], None],
) -> tuple[TrainState, Demonstrations]:
    """Collect from any teacher in a few new environments, and join their rollouts into one.

    `twin` stands in for the original where the critic needs its global state.
    """
    config, rollouts, answers = state.config, [], []
    count = max(n for n in range(1, most_envs + 1) if config.num_envs % n == 0)
    with closing(_EnvsWithTeacher(config.env, count, twin, ask_teacher, teacher_share)) as envs:
        playing = state.replace(episodes=None)
        for _ in range(config.num_envs // count):
            playing, experience = rollout_on_host(playing, envs, check)
            rollouts.append(experience)
            answers.append(envs.take_labels())
    labels, taught = (np.concatenate(parts, axis=1) for parts in zip(*answers, strict=True))
    return state.replace(key=playing.key), _labelled(Experience.joined(rollouts), labels, taught)


def _labelled(experience: Experience, labels: Any, taught: Any) -> Demonstrations:
    return Demonstrations(
        experience._replace(steps=experience.steps._replace(actions=labels)), taught
    )


class Twin(CompiledEnv):
    """A JAX environment for host players, which shows its global state too."""

    def _sight(self, state: Any) -> Sight:
        return self.env.sight(state)


class _TwinEnv(HostedEnv):
    def global_state(self) -> Any:
        return self._sight.state


class _EnvsWithTeacher(SerialEnvs):
    """Asks the teacher before every step, and keeps its answers."""

    def __init__(
        self,
        config: EnvConfig,
        count: int,
        twin: Twin | None,
        ask_teacher: AskTeacher,
        teacher_share: float,
    ) -> None:
        token = stand_in.set((config, lambda: _TwinEnv(twin)) if twin else stand_in.get())
        try:
            super().__init__(config, range(count))
        finally:
            stand_in.reset(token)
        self._ask_teacher = ask_teacher
        self._teacher_share = teacher_share
        self._labels: list[tuple[NDArray[Any], NDArray[np.bool_]]] = []

    def reset(self, seed: int) -> Sight:
        self._generator = np.random.default_rng(seed)
        self._turns = [self._new_turns(env) for env in self._envs]
        self._now = super().reset(seed)
        return self._now

    def step(self, actions: NDArray[Any]) -> VectorStep:
        turns = [seats[env.seat()] for seats, env in zip(self._turns, self._envs, strict=True)]
        for row, turn in enumerate(turns):
            turn.observations = jax.tree.map(itemgetter(row), self._now.observations)
        given = self._ask_teacher(turns)
        labels = actions if given is None else np.array([as_taken(a, self.spec) for a in given])
        self._labels.append((labels.astype(actions.dtype), np.full(len(turns), given is not None)))
        obeyed = (
            self._generator.random(actions.shape[:2] + (1,) * (actions.ndim - 2))
            < self._teacher_share
        )
        step = super().step(np.where(obeyed, labels, actions))
        self._now = step.sight
        return step

    def take_labels(self) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        """A `Demonstrations`'s actions and `taught`, for the steps since the last call."""
        (labels, taught), self._labels = zip(*self._labels, strict=True), []
        return np.stack(labels), np.stack(taught)

    def _new_turns(self, env: HostEnv) -> list[Turn]:
        return [Turn(env, None, own) for own in self._generator.spawn(self.spec.seats)]

    def _restart(self, index: int) -> Observations:
        self._turns[index] = self._new_turns(self._envs[index])
        return super()._restart(index)
