"""A plain Gymnasium environment that text and rules can play, thanks to three attributes.

coachbox train examples/greenhouse.yaml --model gpt-6-luna --budget-usd 0.10
"""

import math
from typing import ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

HOURS = 72


class Greenhouse(gymnasium.Env):
    world_description = f"""
        A greenhouse is tended for {HOURS} steps of an hour. It drifts towards the temperature
        outside, and the sun warms it by day. Each hour that ends between 18 and 24 degrees earns
        1, and each hour of heating costs 0.3. The goal is the highest total.
    """
    observation_fields: ClassVar = {
        "inside": "degrees Celsius in the greenhouse",
        "outside": "degrees Celsius outside",
        "hour": "of the day; the sun is up from 6 to 18",
    }
    action_names: ClassVar = {
        "wait": "do nothing",
        "heat": "add 3 degrees",
        "vent": "let outside air in three times as fast",
    }

    observation_space = Box(np.float32([-np.inf, -np.inf, 0]), np.float32([np.inf, np.inf, 23]))
    action_space = Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)  # All chance comes from self.np_random, which this seeds.
        self.weather = self.np_random.uniform(6, 16)
        self.inside = self.np_random.uniform(12, 26)
        self.time = 0
        return self._observe(), {}

    def step(self, action):
        leak = 0.45 if action == 2 else 0.15
        self.inside += leak * (self._outside() - self.inside) + 3 * max(self._sun(), 0)
        self.inside += 3 * (action == 1)
        self.weather += self.np_random.normal(0, 0.3)
        self.time += 1
        reward = float(18 <= self.inside <= 24) - 0.3 * (action == 1)
        return self._observe(), reward, False, self.time == HOURS, {}

    def _sun(self):
        return math.sin((self.time - 6) * math.pi / 12)

    def _outside(self):
        return self.weather + 4 * self._sun()

    def _observe(self):
        return np.float32([self.inside, self._outside(), self.time % 24])
