"""Playing seeded episodes on the original environment, and playing them again."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from coachbox.configs import EnvConfig
from coachbox.envs import EnvSpec, create_host_env
from coachbox.envs.host_env import HostEnv
from coachbox.trainers.errors import StartError, explain
from coachbox.trainers.policies.policy import Policy, PolicyFactory, Turn

DEFAULT_NUM_ENVS = 16
_POLICY_STREAM = 1
"""Keeps a policy's random numbers apart from those that the environment draws from the seed."""


@dataclass
class Episode:
    """With the environment's settings, the seed and the actions give the episode again exactly."""

    env: EnvConfig
    backend: str
    seed: int
    actions: list[NDArray[Any]] = field(default_factory=list)  # each [agent, ...]
    total_return: float = 0.0
    success: bool = False


def play_episodes(
    create_policy: PolicyFactory,
    config: EnvConfig,
    seeds: Sequence[int],
    *,
    num_envs: int = DEFAULT_NUM_ENVS,
    max_steps: int | None = None,
    check: Callable[[], None] = lambda: None,
) -> Iterator[Episode]:
    """One episode for each seed, in order, `num_envs` at a time. `check` is called every step."""
    with ExitStack() as opened:
        envs = [opened.enter_context(open_env(config)) for _ in seeds[:num_envs]]
        for start in range(0, len(seeds), num_envs):
            policy = create_policy(envs[0].spec)
            wave = [
                Episode(config, envs[0].backend, seed) for seed in seeds[start : start + num_envs]
            ]
            _play_together(policy, envs, wave, max_steps, check)
            yield from wave


def replay(episode: Episode) -> Iterator[HostEnv]:
    """The environment at the start of the episode, and after each of its steps."""
    with open_env(episode.env) as env:
        env.reset(episode.seed)
        yield env
        for actions in episode.actions:
            env.step(actions)
            yield env


def spec_of(config: EnvConfig) -> EnvSpec:
    """What the original environment tells a player about itself."""
    with open_env(config) as env:
        return env.spec


def open_env(config: EnvConfig) -> closing[HostEnv]:
    """The original environment, for a `with` block."""
    try:
        return closing(create_host_env(config))
    except Exception as error:
        raise StartError(f"{config.env_id} could not start: {explain(error)}") from error


def _play_together(
    policy: Policy,
    envs: Sequence[HostEnv],
    episodes: Sequence[Episode],
    max_steps: int | None,
    check: Callable[[], None],
) -> None:
    playing = {
        index: Turn(env, env.reset(one.seed), np.random.default_rng([_POLICY_STREAM, one.seed]))
        for index, (env, one) in enumerate(zip(envs, episodes, strict=False))
    }
    while playing:
        check()
        chosen = policy.act(list(playing.values()))
        for index, actions in zip(list(playing), chosen, strict=True):
            episode, space = episodes[index], envs[index].spec.action_space
            if isinstance(space, Box):
                # What is recorded is then what the environment really used.
                actions = np.clip(actions, space.low, space.high).astype(space.dtype)
            step = envs[index].step(actions)
            episode.actions.append(actions)
            episode.total_return += step.reward
            episode.success = step.success
            playing[index].observations = step.observations
            if step.terminated or step.truncated or len(episode.actions) == max_steps:
                del playing[index]
