"""ygoenv's duels as a game of two seats, in batches and singly."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from coachbox.configs.schemas.envs.ygopro import YGOPRO_ID, YGOPro
from coachbox.envs.adapters.envpool.env import EnvpoolEnv, Pool
from coachbox.envs.adapters.ygopro.engine import YGOProEngine
from coachbox.envs.adapters.ygopro.tables import TableMap
from coachbox.envs.core.host_env import Ending, HostStep
from coachbox.envs.core.spec import EnvSpec, Observations, Sight

_FIXED = {
    "play_mode": "self",
    "player": -1,
    "async_reset": False,
    "greedy_reward": False,  # Or a quick win would be worth up to 16.
}
_PASSED_ON = ("max_options", "n_history_actions", "max_steps")
_OURS_TO_SET = ("task_id", "deck1", "deck2", "record", "verbose", "oppo_info", "max_episode_steps")
_WIN_REASONS = {1: "life points", -1: "deck-out"}


class YGOProPool(Pool):
    """A pool of duels. With `single`, it plays one duel after each `reset` and never restarts."""

    reserved = Pool.reserved.union(_FIXED, _PASSED_ON, _OURS_TO_SET)

    def __init__(self, config: YGOPro, num_envs: int, *, single: bool = False) -> None:
        self._engine = YGOProEngine(config)
        self._single = single
        self._to_play = np.zeros(num_envs, np.int32)
        self._num_options = np.zeros(num_envs, np.int32)
        self.win_reasons = np.zeros(num_envs, np.int32)
        super().__init__(config, num_envs)

    def record(self) -> None:
        """From the next `reset` on, have ygoenv write into `./replay` and print each move."""
        self._options |= {"record": True, "verbose": True}

    def advance(self, actions: NDArray[Any]) -> tuple[Sight, NDArray[Any], NDArray[Any]]:
        chosen = np.ravel(actions)
        if ((chosen < 0) | (chosen >= self._num_options)).any():  # ygoenv would not check.
            raise ValueError("an action is not among the legal options")
        self._movers = self._to_play.copy()
        return super().advance(actions)

    def _arguments(self, config: Any) -> dict[str, Any]:
        return _FIXED | {key: getattr(config, key) for key in _PASSED_ON}

    def _make(self, seed: int) -> Any:
        engine = self._engine
        deck1, deck2 = engine.deal_once(seed) if self._single else engine.deal_always()
        options = {"deck1": deck1, "deck2": deck2, **self._options}
        return engine.make(task_id=YGOPRO_ID, env_type="gymnasium", seed=seed, **options)

    def _describe(self, seen: Any, info: dict[str, Any]) -> EnvSpec:
        self._observations = tables = TableMap(seen, self._engine.passcodes)
        actions = Discrete(self._options["max_options"])
        return EnvSpec(1, tables.space, actions, seats=2, masked=True, tables=tables.tables)

    def _mask(self, seen: Any, info: dict[str, Any]) -> Any:
        # `mask_` tells which features of a card are public, and nothing about options.
        return np.arange(self._options["max_options"]) < info["num_options"][:, None]

    def _sight(self, seen: Any, info: dict[str, Any]) -> Sight:
        places = info["env_id"]
        self._to_play[places] = info["to_play"]
        self._num_options[places] = info["num_options"]
        self.win_reasons[places] = info["win_reason"]
        return super()._sight(seen, info)._replace(seat=self._to_play[places])

    def _rewards(self, reward: NDArray[Any], info: dict[str, Any]) -> NDArray[np.float32]:
        """Both seats' rewards. ygoenv gives only that of the player who just acted."""
        own = np.arange(2) == self._movers[:, None]
        return np.where(own, reward[:, None], 0 - reward[:, None]).astype(np.float32)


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
