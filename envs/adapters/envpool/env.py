"""envpool's environments, singly and in batches."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coachbox.configs.schemas.envs.external import ExternalEnv
from coachbox.envs.adapters.envpool.pool import Pool
from coachbox.envs.adapters.failures import explained
from coachbox.envs.core.host_env import LOST_LIFE, HostEnv, HostStep
from coachbox.envs.core.spec import Observations, Sight
from coachbox.envs.core.vector_env import VectorEnv, VectorStep
from coachbox.envs.vector.sights import require_finite, with_rows


def make(config: ExternalEnv) -> "EnvpoolEnv":
    return EnvpoolEnv(Pool(config, 1, draws=True))


def make_vector(config: ExternalEnv, num_envs: int) -> VectorEnv:
    return EnvpoolEnvs(config, Pool(config, num_envs))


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
        sight, rewards, ends = self._pool.step(np.asarray(actions)[None])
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
        seen = sight.observations
        return {name: rows[0] for name, rows in seen.items()} if isinstance(seen, dict) else seen[0]


class EnvpoolEnvs(VectorEnv):
    """A batch that envpool steps in its own threads. An episode restarts in the step it ends."""

    def __init__(self, config: ExternalEnv, pool: Pool) -> None:
        self._config, self._pool = config, pool
        self.spec, self.num_envs = pool.spec, len(pool.lives)

    def reset(self, seed: int) -> Sight:
        with explained(self._config):
            return self._finite(self._pool.reset(seed))

    def step(self, actions: NDArray[Any]) -> VectorStep:
        lives = self._pool.lives.copy()
        with explained(self._config):
            reached, rewards, (terminated, truncated, success) = self._pool.step(actions)
            require_finite(self._config.env_id, "a reward", rewards)
            sight = self._finite(reached)
            departures = dict.fromkeys(np.flatnonzero(self._pool.lives < lives).tolist(), LOST_LIFE)
            if len(ended := np.flatnonzero(terminated | truncated)):
                sight = with_rows(reached, ended, self._finite(self._pool.restart(ended)))
        cut = reached if truncated.any() else None
        step = VectorStep(sight, rewards, terminated, truncated, success, cut, None, departures)
        if "reward_clip" in self._pool.shaping:
            return step._replace(rewards=np.sign(rewards), raw_rewards=rewards)
        return step

    def close(self) -> None:
        self._pool.close()

    def _finite(self, sight: Sight) -> Sight:
        require_finite(self._config.env_id, "an observation", sight.observations)
        return sight
