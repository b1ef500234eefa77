"""A TextArena game, for one player or for several who share their result."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import textarena
from numpy.typing import NDArray
from textarena.envs.registration import ENV_REGISTRY

from coachbox.configs.schemas.envs.external import ExternalEnv
from coachbox.envs.adapters.failures import UnsupportedError, unknown_id
from coachbox.envs.adapters.text import TextEnv
from coachbox.envs.core.host_env import HostStep
from coachbox.envs.core.spec import Observations

_drawing = threading.Lock()


class Game(TextEnv):
    """Each observation is the messages that are new to a player. A reward of 1 is a win."""

    backend = "textarena"

    def __init__(self, config: ExternalEnv) -> None:
        if config.name not in ENV_REGISTRY:
            raise unknown_id(
                "TextArena", config.name, ENV_REGISTRY, "Its ids are like Mastermind-v0."
            )
        self._id, self._settings = config.name, dict(config.env_kwargs)
        count = int(str(self._settings.pop("num_players", 1)))
        super().__init__(None, [f"player_{number}" for number in range(count)])
        self.spec = replace(self.spec, has_goal=True)
        self._random_state = random.Random(0).getstate()
        try:
            self.reset(0)
        except AssertionError as error:
            raise UnsupportedError(
                f"refuses to start: {error}. If its players cooperate, give their number as "
                "env_kwargs.num_players. Games between rivals can't be trained."
            ) from error

    def reset(self, seed: int) -> Observations:
        with self._own_randomness():
            random.seed(int(seed))
            self._env = self._core = textarena.make(self._id, **self._settings)
            while isinstance(self._core, textarena.Wrapper):  # They repeat all earlier messages.
                self._core = self._core.env
            self._env.reset(num_players=len(self._names), seed=int(seed))
            return self._told(self._news())

    def step(self, actions: NDArray[Any]) -> HostStep:
        with self._own_randomness():
            over, _ = self._env.step(*self._said(actions).values())
            if not over:
                return self._outcome(self._news(), {}, {}, over=False, cut=False)
            by_number, infos = self._env.close()
        rewards = {self._names[number]: reward for number, reward in (by_number or {}).items()}
        reasons = {self._names[number]: info.get("reason") for number, info in infos.items()}
        won = {"": {"success": min(rewards.values(), default=0) >= 1}}
        return self._outcome(reasons, rewards, won, over=True, cut=False)

    def attribute(self, name: str) -> Any:
        return None

    def close(self) -> None:
        """A game holds nothing."""

    def _news(self) -> dict[str, str]:
        player, messages = self._core.get_observation()
        lines = (
            text if sender == textarena.GAME_ID else f"Player {sender}: {text}"
            for sender, text, _ in messages
            if sender != player
        )
        return {self._names[player]: "\n".join(lines)}

    @contextmanager
    def _own_randomness(self) -> Iterator[None]:
        """Games draw from Python's global generator, which episodes side by side would share."""
        with _drawing:
            outside = random.getstate()
            random.setstate(self._random_state)
            try:
                yield
            finally:
                self._random_state = random.getstate()
                random.setstate(outside)
