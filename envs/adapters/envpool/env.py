"""One of envpool's environments, an episode at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coachbox.configs.schemas.envs.external import ExternalEnv
from coachbox.envs.adapters.envpool.pool import Pool
from coachbox.envs.core.host_env import HostEnv, HostStep
from coachbox.envs.core.spec import Observations, Sight
from coachbox.envs.vector.sights import take_rows


class EnvpoolEnv(HostEnv):
    """One episode at a time, in a pool of one environment."""

    backend = "envpool"
    frames_per_second = 15.0

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._sight = Sight(None)
        self.spec = self._pool.spec

    def reset(self, seed: int) -> Observations:
        return self._see(self._pool.reset(seed))

    def step(self, actions: NDArray[Any]) -> HostStep:
        mover = self.seat()
        sight, rewards, ends = self._pool.advance(np.asarray(actions)[None])
        terminated, truncated, success = ends[:, 0].tolist()
        each = rewards[0] if self.spec.reward_count > 1 else None
        reward = float(rewards[0, mover])
        return HostStep(self._see(sight), reward, terminated, truncated, success, each)

    def legal_actions(self) -> NDArray[np.bool_] | None:
        return np.array(self._sight.masks[0]) if self.spec.masked else None

    def seat(self) -> int:
        return 0 if self._sight.seat is None else int(self._sight.seat[0])

    def render(self) -> NDArray[np.uint8] | None:
        return self._pool.frame()

    def close(self) -> None:
        self._pool.close()

    def _see(self, sight: Sight) -> Observations:
        self._sight = sight
        return take_rows(sight.observations, 0)


def make(config: ExternalEnv) -> EnvpoolEnv:
    return EnvpoolEnv(Pool(config, 1, draws=True))
