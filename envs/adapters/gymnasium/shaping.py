"""Separating a Gymnasium environment's true rewards and episode ends from its wrappers'."""

from typing import Any

import gymnasium

_RESCALE_REWARDS = ("ClipReward", "NormalizeReward", "ClipRewardEnv")
"""Gymnasium's wrappers and Stable-Baselines3's, by name so that neither library is imported."""
_ENDS_AT_A_LOST_LIFE = "EpisodicLifeEnv"


class Shaping:
    """Rewires an environment to play whole games, and reads its rewards before any rescaling."""

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        self.env: gymnasium.Env[Any, Any] = gymnasium.Wrapper(env)
        self._meter: _RewardMeter | None = None
        self._has_lives, self._lives = False, 0
        layer: Any = self.env
        rescaler = None
        while isinstance(layer, gymnasium.Wrapper):
            if type(inner := layer.env).__name__ == _ENDS_AT_A_LOST_LIFE:
                layer.env, self._has_lives = vars(inner)["env"], True
                continue
            if vars(layer).get("terminal_on_life_loss"):  # AtariPreprocessing
                vars(layer)["terminal_on_life_loss"], self._has_lives = False, True
            if type(layer).__name__ in _RESCALE_REWARDS:
                rescaler = layer
            layer = inner
        if rescaler:
            rescaler.env = self._meter = _RewardMeter(rescaler.env)
        self.env = vars(self.env)["env"]
        self.applies = self._has_lives or self._meter is not None
        self.reward, self.lost_a_life = 0.0, False

    def record(self, reward: float) -> float:
        """Keep a step's shaped reward and lost life, and return its true reward. A reset has 0."""
        self.reward = reward
        if self._has_lives:
            game: Any = self.env.unwrapped
            before, self._lives = self._lives, int(game.ale.lives())
            self.lost_a_life = self._lives < before
        if self._meter:
            reward, self._meter.paid = self._meter.paid, 0.0
        return reward


class _RewardMeter(gymnasium.RewardWrapper[Any, Any]):
    """Sums the rewards that pass through, since an outer wrapper may repeat an action."""

    paid = 0.0

    def reward(self, reward: Any) -> Any:
        self.paid += float(reward.item() if hasattr(reward, "item") else reward)
        return reward
