import gymnasium
import numpy as np

from configs import LENGTH


class Hallway(gymnasium.Env):
    """Walk to the far end. Each step costs 1."""

    observation_space = gymnasium.spaces.Box(0, LENGTH, (1,))
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 0
        return np.float32([self.place]), {}

    def step(self, action):
        self.place = max(0, self.place + 2 * int(action) - 1)
        return np.float32([self.place]), -1.0, self.place == LENGTH, False, {}
