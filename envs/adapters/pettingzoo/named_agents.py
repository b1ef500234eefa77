"""What PettingZoo's two kinds of environment share."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coachbox.envs.adapters.adapted import AdaptedEnv
from coachbox.envs.adapters.drawing import close_alone, frame_of
from coachbox.envs.adapters.masks import mask_width
from coachbox.envs.adapters.pettingzoo.roster import Roster
from coachbox.envs.core.host_env import Departures
from coachbox.envs.core.spec import EnvSpec


class NamedAgents(AdaptedEnv):
    """It is reset once when made, to see whether it reports masks and success."""

    backend = "pettingzoo"
    _departures: Departures | None = None

    def __init__(self, env: Any, roster: Roster) -> None:
        self._env = env
        self._roster = roster
        self._names = roster.names
        self.frames_per_second = (
            getattr(env, "metadata", {}).get("render_fps") or self.frames_per_second
        )
        self.reset(0)
        self.spec = self._describe()
        if self.spec.masked:
            mask_width(roster.action_space)
        self._any_succeeded()

    def attribute(self, name: str) -> Any:
        return getattr(self._env, name, getattr(self._env.unwrapped, name, None))

    def departures(self) -> Departures | None:
        return self._departures

    def render(self) -> NDArray[np.uint8] | None:
        return frame_of(self._env)

    def close(self) -> None:
        close_alone(self._env)

    @abstractmethod
    def _describe(self) -> EnvSpec:
        """The spec, from an episode that has just begun."""

    @abstractmethod
    def _any_succeeded(self) -> bool:
        """Whether any agent's latest info reports success."""
