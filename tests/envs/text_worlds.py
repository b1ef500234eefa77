"""Small worlds that are played in text. Each is won by repeating a secret word."""

import numpy as np
from gymnasium import Env
from gymnasium.spaces import Text
from pettingzoo import AECEnv, ParallelEnv

WORDS = ("fig", "kiwi", "plum", "lime")


class Recall(Env):
    world_description = "A quiz of two questions."
    observation_space = action_space = Text(100)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.word, self.asked = WORDS[self.np_random.integers(4)], False
        return f"The word is {self.word}. Ready?", {}

    def step(self, action):
        assert type(action) is str
        if not self.asked:
            self.asked = True
            return "What was it?", 0, False, False, {}
        won = action == self.word
        return "Right." if won else "Wrong.", float(won), True, False, {"success": won}


class Team:
    metadata = {}  # noqa: RUF012
    possible_agents = ("scout", "guard")

    def observation_space(self, agent):
        return Text(100)

    action_space = observation_space

    def deal(self, seed):
        self.agents = list(self.possible_agents)
        self.word, self.message = WORDS[np.random.default_rng(seed).integers(4)], None

    def observe(self, agent):
        if agent == "scout":
            return f"The word is {self.word}. What was it?"
        return f"The word is {self.message}. What was it?" if self.message else "Wait."


class Relay(Team, AECEnv):
    """The scout is told the word, and the guard must say it."""

    def reset(self, seed=None, options=None):
        self.deal(seed)
        self.agent_selection = "scout"
        self.rewards, self._cumulative_rewards = (
            dict.fromkeys(self.agents, 0),
            dict.fromkeys(self.agents, 0),
        )
        self.terminations, self.truncations = (
            dict.fromkeys(self.agents, False),
            dict.fromkeys(self.agents, False),
        )
        self.infos = {agent: {} for agent in self.agents}

    def step(self, action):
        if self.agent_selection == "scout":
            self.message, self.agent_selection = action, "guard"
            return
        self.rewards = dict.fromkeys(self.agents, float(action == self.word))
        self.terminations = dict.fromkeys(self.agents, True)
        self._accumulate_rewards()


class RelayAtOnce(Team, ParallelEnv):
    def reset(self, seed=None, options=None):
        self.deal(seed)
        return {agent: self.observe(agent) for agent in self.agents}, {}

    def step(self, actions):
        over, names = self.message is not None, self.agents
        self.message = actions["scout"]
        self.agents = [] if over else names
        reward = float(over and actions["guard"] == self.word)
        seen = {agent: self.observe(agent) for agent in names}
        return seen, dict.fromkeys(names, reward), dict.fromkeys(names, over), {}, {}
