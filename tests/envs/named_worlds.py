"""Small environments that name their fields, as a user would write them."""

from typing import ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from pettingzoo import ParallelEnv


class Drift(gymnasium.Env):
    world_description = "A point moves on a line. Each step costs its distance from home."
    observation_fields: ClassVar = {"Offset": "metres right of home"}
    action_names: ClassVar = {"left": "a millimetre that way", "right": ""}
    observation_space = Box(-np.inf, np.inf, (1,))
    action_space = Discrete(2)

    def __init__(self, steps=10, seeded=True):
        self.steps, self.seeded = steps, seeded

    def reset(self, *, seed=None, options=None):
        self.offset = np.random.RandomState(seed if self.seeded else None).uniform(-0.002, 0)
        self.left = self.steps
        return np.float32([self.offset]), {}

    def step(self, action):
        self.offset += 0.001 * (2 * action - 1)
        self.left -= 1
        return np.float32([self.offset]), -abs(self.offset), False, not self.left, {}


class Flock(ParallelEnv):
    metadata: ClassVar = {}
    possible_agents = ("duck_0", "duck_1", "duck_2")
    observation_fields = ("offset",)
    action_names = ("left", "right")

    def observation_space(self, agent):
        return Drift.observation_space

    def action_space(self, agent):
        return Drift.action_space

    def reset(self, seed=None, options=None):
        self.agents = list(self.possible_agents)
        self.ducks = {name: Drift(steps=4) for name in self.agents}
        return {name: duck.reset(seed=seed)[0] for name, duck in self.ducks.items()}, {}

    def step(self, actions):
        steps = [self.ducks[name].step(action) for name, action in actions.items()]
        self.agents = [] if steps[0][3] else self.agents
        return tuple(dict(zip(actions, part, strict=True)) for part in zip(*steps, strict=True))
