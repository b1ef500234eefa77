"""An ordinary Gymnasium environment."""

import gymnasium
import numpy as np


class Corridor(gymnasium.Env):
    """Step left or right toward a door. Each step costs 1, for at most 30 steps."""

    def __init__(self, length: int = 5) -> None:
        self.length = length
        self.observation_space = gymnasium.spaces.Box(-1, 1, (1,))
        self.action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.distance, self.steps = self.length * self.np_random.choice([-1, 1]), 0
        return self.direction(), {}

    def step(self, action):
        self.distance -= 1 if action else -1
        self.steps += 1
        arrived = self.distance == 0
        return self.direction(), -1.0, arrived, self.steps >= 30, {"is_success": arrived}

    def direction(self):
        return np.sign([self.distance]).astype(np.float32)
