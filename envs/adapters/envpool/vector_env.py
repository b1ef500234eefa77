"""A batch that envpool steps in its own threads."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coachbox.configs.schemas.envs.external import ExternalEnv
from coachbox.configs.schemas.envs.ygopro import YGOPro
from coachbox.envs.adapters.envpool.pool import Pool
from coachbox.envs.adapters.failures import explained
from coachbox.envs.adapters.ygopro.pool import YGOProPool
from coachbox.envs.core.host_env import LOST_LIFE
from coachbox.envs.core.spec import Sight
from coachbox.envs.core.vector_env import VectorEnv, VectorStep
from coachbox.envs.vector.sights import require_finite, with_rows


class EnvpoolEnvs(VectorEnv):
    """Restarts in the step that ends an episode, so that every step is a transition."""

    def __init__(self, config: ExternalEnv, num_envs: int) -> None:
        self._config = config
        with explained(config, "could not be made"):
            self._pool = (
                YGOProPool(config, num_envs)
                if isinstance(config, YGOPro)
                else Pool(config, num_envs)
            )
        self.spec = self._pool.spec
        self.num_envs = num_envs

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
