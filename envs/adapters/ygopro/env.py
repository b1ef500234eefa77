"""`YGOPro-v1`, a duel at a time."""

from typing import Any

from numpy.typing import NDArray

from coachbox.configs.schemas.envs.ygopro import YGOPro
from coachbox.envs.adapters.envpool.env import EnvpoolEnv, EnvpoolEnvs
from coachbox.envs.adapters.ygopro.pool import YGOProPool
from coachbox.envs.core.host_env import Ending, HostStep
from coachbox.envs.core.spec import Observations

_WIN_REASONS = {1: "life points", -1: "deck-out"}


def make_vector(config: YGOPro, num_envs: int) -> EnvpoolEnvs:
    return EnvpoolEnvs(config, YGOProPool(config, num_envs))


class YGOProEnv(EnvpoolEnv):
    """One duel at a time. It has no `greedy`, since ygoenv's own just takes the first option."""

    backend = "ygoenv"

    def __init__(self, config: YGOPro) -> None:
        self.pool = YGOProPool(config, 1, single=True)
        super().__init__(self.pool)
        self._max_steps = self._left = config.max_steps
        self._ending: Ending | None = None

    def reset(self, seed: int) -> Observations:
        self._left, self._ending = self._max_steps, None
        return super().reset(seed)

    def step(self, actions: NDArray[Any]) -> HostStep:
        step = super().step(actions)
        self._left -= 1
        if step.terminated or step.truncated:
            # ygoenv reports its step limit as a win by life points, and counts turns only to 16.
            reason = _WIN_REASONS.get(int(self.pool.win_reasons[0]), "other")
            self._ending = Ending(reason if self._left else "step limit")
        return step

    def ending(self) -> Ending | None:
        return self._ending

    def render(self) -> None:
        return None
