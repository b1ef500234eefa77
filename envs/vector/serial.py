"""Host environments, stepped one after another."""

from collections.abc import Sequence
from contextlib import suppress
from random import Random
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from coachbox.configs.env_config import EnvConfig
from coachbox.envs.adapters.adapted import AdaptedEnv
from coachbox.envs.adapters.failures import explained
from coachbox.envs.host_env import HostEnv
from coachbox.envs.registry import create_host_env
from coachbox.envs.spec import Observations, Sight
from coachbox.envs.vector.sights import leafwise, require_finite, with_rows
from coachbox.envs.vector_env import VectorEnv, VectorStep


class SerialEnvs(VectorEnv):
    """Each environment's seeds follow from its place in the whole batch, which `share` gives."""

    def __init__(self, config: EnvConfig, share: range) -> None:
        self._config = config
        self._share = share
        self._envs: list[HostEnv] = []
        self._seeds: list[Random] = []
        try:
            with explained(config, "could not be made"):
                self._envs.extend(create_host_env(config) for _ in share)
        except BaseException:
            self.close()
            raise
        self.spec = self._envs[0].spec
        self.num_envs = len(share)

    def reset(self, seed: int) -> Sight:
        self._seeds = [Random(f"{seed}/{place}") for place in self._share]
        with explained(self._config):
            starts = [env.reset(self._next_seed(i)) for i, env in enumerate(self._envs)]
            return self._sight(self._envs, starts)

    def step(self, actions: NDArray[Any]) -> VectorStep:
        envs, space = self._envs, self.spec.action_space
        actions = np.asarray(actions)
        if isinstance(space, Box):
            actions = np.clip(actions, space.low, space.high)
        with explained(self._config):
            steps = [env.step(row) for env, row in zip(envs, actions, strict=True)]
            seen, reward, terminated, truncated, success, each = zip(*steps, strict=True)
            rewards = np.array(each if self.spec.reward_count > 1 else reward, np.float32)
            require_finite(self._config.env_id, "a reward", rewards)
            ends = np.array([terminated, truncated, success], np.bool_)
            ends[1] &= ~ends[0]

            cut = np.flatnonzero(ends[1]).tolist()
            last = self._sight([envs[i] for i in cut], [seen[i] for i in cut]) if cut else None
            observations = list(seen)
            for index in np.flatnonzero(ends[0] | ends[1]).tolist():
                observations[index] = self._restart(index)
            sight = self._sight(envs, observations)
            reached = with_rows(sight, cut, last) if last else None
        return VectorStep(sight, rewards.reshape(len(envs), -1), ends[0], ends[1], ends[2], reached)

    def close(self) -> None:
        envs, self._envs = self._envs, []
        for env in envs:
            with suppress(Exception):  # One that has failed must not keep the rest open.
                env.close()

    def _next_seed(self, index: int) -> int:
        return self._seeds[index].getrandbits(31)

    def _restart(self, index: int) -> Observations:
        env, seed = self._envs[index], self._next_seed(index)
        return env.restart(seed) if isinstance(env, AdaptedEnv) else env.reset(seed)

    def _sight(self, envs: Sequence[HostEnv], observations: Sequence[Observations]) -> Sight:
        spec = self.spec
        batch = leafwise(np.array, observations)
        require_finite(self._config.env_id, "an observation", batch)
        masks = np.array([env.legal_actions() for env in envs], np.bool_) if spec.masked else None
        return Sight(
            batch,
            masks=None if masks is None else masks | ~masks.any(-1, keepdims=True),
            seat=np.array([env.seat() for env in envs], np.int32) if spec.seats > 1 else None,
            present=np.array([env.present() for env in envs]) if spec.agents_leave else None,
        )
