"""Games for two in which chance decides, or nothing does."""

import numpy as np
from gymnasium.spaces import Box, Discrete

from coachbox.envs import EnvSpec
from coachbox.envs.core.host_env import HostEnv, HostStep


class HighCard(HostEnv):
    """Each seat makes one move, which changes nothing, and the seat with the better card wins."""

    spec = EnvSpec(1, Box(0, 1, (1,)), Discrete(2), seats=2)

    def reset(self, seed):
        self.winner, self.moves = int(np.random.default_rng(seed).integers(2)), 0
        return np.zeros((1, 1), np.float32)

    def step(self, actions):
        self.moves += 1
        rewards = np.float32([1, -1] if self.winner == 0 else [-1, 1]) * (self.moves == 2)
        return HostStep(np.zeros((1, 1), np.float32), 0, self.moves == 2, False, False, rewards)

    def seat(self):
        return self.moves % 2

    def action_scores(self):
        return np.array([[0.0, 1.0]])


class FirstWins(HighCard):
    def reset(self, seed):
        seen = super().reset(seed)
        self.winner = 0
        return seen
