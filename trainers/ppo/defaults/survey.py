"""Finding out what an environment is, before a run has chosen its devices."""

import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from cachetools import TTLCache, cached
from gymnasium.spaces import Box

from coachbox.configs.schemas.ppo import PPOConfig
from coachbox.envs.core.spec import EnvSpec, Sight
from coachbox.envs.core.vector_env import VectorEnv
from coachbox.envs.errors import EnvError
from coachbox.envs.registry import is_jax_env
from coachbox.envs.vector.create import create_share
from coachbox.envs.vector.worker_pool import WorkerPool, suits_workers
from coachbox.trainers.errors import StartError

_TIMED_STEPS, _TIMED_SECONDS = 100, 0.2


class Survey(NamedTuple):
    """What the choice of settings goes by."""

    spec: EnvSpec
    is_jax: bool
    is_raw_atari: bool
    step_seconds: float = 0.0
    """The usual time of a step on the host, or 0 if it was not measured."""


@cached(TTLCache(16, ttl=60), key=lambda config: config.env.model_dump_json())
def survey(config: PPOConfig) -> Survey:
    """Make one environment and time a few steps. The seeds of a sweep share the answer.

    A worker does it where it can, since JAX must not start here yet and an environment may crash.
    """
    try:
        return _survey_somewhere(config)
    except EnvError as error:
        raise StartError(f"Could not start: {error}") from error


def _survey_somewhere(config: PPOConfig) -> Survey:
    if not suits_workers(config.env) or not config.num_env_workers:
        with closing(create_share(config.env, range(1))) as envs:
            return _survey(config, envs, is_timed=False)
    with closing(WorkerPool(config.env, [range(1)], config.env_timeout)) as pool:
        pool.install_delegate(lambda _: partial(_surveyor, config))
        found: Survey = pool.delegate(False)[0]
        with suppress(EnvError):  # Training will meet it too, and then saves.
            found = pool.delegate("num_env_workers" in config.chosen_keys)[0]
        return found


def _surveyor(config: PPOConfig, envs: VectorEnv, _: object) -> Callable[[bool], Survey]:
    return partial(_survey, config, envs)


def _survey(config: PPOConfig, envs: VectorEnv, is_timed: bool) -> Survey:
    is_jax = is_jax_env(config.env)
    seconds = _step_seconds(envs) if is_timed and not (is_jax or envs.spec.in_text) else 0.0
    return Survey(envs.spec, is_jax, envs.is_raw_atari(), seconds)


def _step_seconds(envs: VectorEnv) -> float:
    sight, times = envs.reset(0), list[float]()
    while len(times) < _TIMED_STEPS and sum(times) < _TIMED_SECONDS:
        actions, began = _legal_actions(envs.spec, sight), time.perf_counter()
        sight = envs.step(actions).sight
        times.append(time.perf_counter() - began)
    return median(times)


def _legal_actions(spec: EnvSpec, sight: Sight) -> Any:
    if sight.masks is not None:
        return sight.masks.argmax(axis=-1)
    space = spec.action_space
    kind = np.float32 if isinstance(space, Box) else np.int32
    return np.zeros((1, spec.num_agents, *(space.shape or ())), kind)
