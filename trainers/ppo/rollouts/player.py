"""Collecting rollouts on request, on an actor's thread or inside a worker process."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np

from coachbox.configs.schemas.ppo import PPOConfig
from coachbox.envs.core.vector_env import VectorEnv
from coachbox.trainers.devices import start_jax
from coachbox.trainers.ppo.networks.agent import Params
from coachbox.trainers.ppo.networks.inputs import BatchStats
from coachbox.trainers.ppo.rollouts.experience import Experience
from coachbox.trainers.ppo.rollouts.on_host import rollout_on_host
from coachbox.trainers.ppo.state import TrainState, agent_for


class RolloutOrder(NamedTuple):
    """The weights for one rollout."""

    params: Params
    batch_stats: BatchStats
    trial: bool = False
    """Play a single step and forget it. That compiles everything, and shows the shapes."""


class RolloutPlayer:
    """Carries its environments' episodes from one rollout to the next."""

    def __init__(
        self, config: PPOConfig, entropy: list[int], env: VectorEnv, check: Callable[[], None]
    ) -> None:
        """`check` is called at every step, and may raise."""
        self._env = env
        self._check = check
        unused: Any = None
        self._state = TrainState(
            params={},
            batch_stats={},
            opt_state=unused,
            learning_rate=unused,
            updates=unused,
            key=np.random.SeedSequence(entropy).generate_state(2),  # type: ignore[arg-type]
            episodes=None,
            agent=agent_for(config, env),
            config=config,
        )

    def __call__(self, order: RolloutOrder) -> Experience:
        params, batch_stats = jax.device_put((order.params, order.batch_stats))
        state = self._state.replace(params=params, batch_stats=batch_stats)
        if order.trial:
            short = state.config.model_copy(update={"num_steps": 1})
            return rollout_on_host(state.replace(config=short), self._env, self._check)[1]
        self._state, experience = rollout_on_host(state, self._env, self._check)
        return experience


def in_worker(
    config: PPOConfig, entropy: list[int], env: VectorEnv, check: Callable[[], None]
) -> RolloutPlayer:
    """A player in a worker process, on that worker's share of the cores."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    players = config.num_actors * config.num_env_workers
    os.environ.setdefault("PJRT_NPROC", str(max(1, (cores or 1) // (players + 1))))
    start_jax("cpu", warn=lambda _: None)
    return RolloutPlayer(config, entropy, env, check)
