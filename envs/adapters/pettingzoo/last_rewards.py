"""Reading the rewards of an AEC environment that gives them only through `last()`."""

from collections import defaultdict
from math import isclose
from typing import Any

from pettingzoo.utils import BaseWrapper


class LastRewards(BaseWrapper):  # type: ignore[misc]
    """Adds to `rewards` whatever `last()` reports and the environment's own `rewards` left out.

    `last()` gives an agent's sum since its own last move. Some environments fill `rewards` but
    never add to that sum, or never reset it. Their sums are ignored.
    """

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self.env.reset(seed=seed, options=options)
        self.rewards: dict[Any, float] = dict.fromkeys(self.agents, 0.0)
        self._fills_rewards = False
        self._never_adds = self._never_restarts = True  # Until `last()` shows otherwise.
        self._since_move: dict[Any, float] = defaultdict(float)
        self._in_all: dict[Any, float] = defaultdict(float)

    def step(self, action: Any) -> None:
        mover = self.agent_selection
        if self.terminations[mover] or self.truncations[mover]:
            self.env.step(action)
            self.rewards = dict.fromkeys(self.agents, 0.0)
            return
        self._since_move[mover] = 0.0
        self.env.step(action)
        given = {name: float(reward) for name, reward in getattr(self.env, "rewards", {}).items()}
        self._fills_rewards |= any(given.values())
        self.rewards = given | {name: self._due(name, given.get(name, 0.0)) for name in self.agents}

    def last(self, observe: bool = True) -> Any:
        return self.env.last(observe=observe)

    def _due(self, name: Any, given: float) -> float:
        if (reported := self._last_reward(name)) is not None:
            self._never_adds &= reported == 0
            self._never_restarts &= _alike(reported, self._in_all[name] + given)
            misleads = self._fills_rewards and (self._never_adds or self._never_restarts)
            if not misleads and not _alike(reported, self._since_move[name] + given):
                given = reported - self._since_move[name]
        self._since_move[name] += given
        self._in_all[name] += given
        return given

    def _last_reward(self, name: Any) -> float | None:
        """What `last()` would report if it were this agent's turn, or None if it can't tell."""
        game = self.env.unwrapped
        selected, game.agent_selection = game.agent_selection, name
        try:
            if self.env.agent_selection != name:  # A wrapper keeps its own order of turns.
                return None
            return float(self.env.last(observe=False)[1])
        except (AttributeError, KeyError):  # It keeps no sums.
            return None
        finally:
            game.agent_selection = selected


def _alike(first: float, second: float) -> bool:
    return isclose(first, second, rel_tol=1e-5, abs_tol=1e-8)
