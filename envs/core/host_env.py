"""The interface of an environment that runs in ordinary Python."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coachbox.envs.core.spec import EnvSpec, Observations
from coachbox.runlog.records.scene import Scene
from coachbox.runlog.records.tabletop import Tabletop


class HostStep(NamedTuple):
    """The result of one step, in which every agent acts."""

    observations: Observations  # [agent, ...]
    reward: float
    """The team's reward. With `rewards`, the agents' mean, or the reward of the seat that moved."""
    terminated: bool
    truncated: bool
    success: bool
    """Whether this step reached the environment's goal."""
    rewards: NDArray[np.float32] | None = None  # [player], if `spec.reward_count` is above 1


class Departures(NamedTuple):
    """The players whose trajectories ended in a step, separately from the episode."""

    terminated: NDArray[np.bool_]  # [player]
    """Those with no future reward. A lost life counts, where training treats it as an end."""
    truncated: NDArray[np.bool_]  # [player]
    """Those stopped by a time limit, so that the value of their last observation counts."""
    observations: Observations = None  # [player, ...]
    """The last observations of the truncated, unless the step's own observations hold them."""


LOST_LIFE = Departures(terminated=np.array([True]), truncated=np.array([False]))


class Ending(NamedTuple):
    """Why a game ended."""

    reason: str
    turns: int | None = None
    """How many turns it took, in a game where a turn may take many steps."""
    fault: str = ""
    """What went wrong, if the engine aborted. Such an episode is truncated, and has no result."""


class HostEnv(ABC):
    """One seeded episode at a time. The same seed and actions give the same episode.

    An array that it returns is the caller's to keep: a later step never changes it.
    """

    spec: EnvSpec
    backend: str = "python"
    """The library that runs the environment, as reported beside a score."""
    frames_per_second: float = 8.0
    """The speed at which a person can follow its steps."""

    @abstractmethod
    def reset(self, seed: int) -> Observations:
        """Start an episode, and return each agent's observation."""

    @abstractmethod
    def step(self, actions: NDArray[Any]) -> HostStep:
        """Take one action for each agent. An episode that ends is not restarted."""

    def global_state(self) -> NDArray[np.float32] | None:
        """The whole world as a vector, for a central critic, if `spec.state_space` is given."""
        return None

    def legal_actions(self) -> NDArray[np.bool_] | None:
        """What each agent may do now, as [agent, *spec.mask_shape], if `spec.masked`."""
        return None

    def seat(self) -> int:
        """The player who moves next, and whose observation was the last returned."""
        return 0

    def seats_out(self) -> NDArray[np.bool_] | None:
        """Which players are out of a game that goes on, if that can happen."""
        return None

    def present(self) -> NDArray[np.bool_] | None:
        """Which agents are in the episode, if `spec.agents_leave`. Others' actions are ignored."""
        return None

    def departures(self) -> Departures | None:
        """The players whose trajectories ended separately in the last step, if any did."""
        return None

    def begin_training(self) -> None:  # noqa: B027  Most train as they are scored.
        """From now on no episode is scored, so it may leave out steps that teach little."""

    def shaped_rewards(self) -> NDArray[np.float32] | None:
        """The rewards that training uses in place of the last step's, as [player].

        No score includes them. An environment that has them must return them from `reset` on.
        """
        return None

    def step_info(self) -> Mapping[str, Any] | None:
        """What the last step reported. Training charts the numbers in it."""
        return None

    def action_scores(self) -> NDArray[np.float64] | None:
        """How good each action looks one step ahead, as [agent, action], for `greedy`."""
        return None

    def scripted_actions(self) -> NDArray[Any] | None:
        """What the environment's own scripted player would do now, for `rule`."""
        return None

    def openspiel_state(self) -> Any:
        """This moment as a `pyspiel.State` with the same actions, for `mcts`."""
        return None

    def ending(self) -> Ending | None:
        """How the game ended, if it has, and if it can end in several ways."""
        return None

    def tabletop(self, seat: int | None) -> Tabletop | None:
        """A card game's table as this player sees it. With None, nothing is hidden."""
        return None

    def overview(self) -> dict[str, float]:
        """A few named numbers to show beside the scene."""
        return {}

    def scene(self) -> Scene | None:
        """Describe this moment in drawing primitives, if the environment can."""
        return None

    def render(self) -> NDArray[np.uint8] | None:
        """Picture this moment as [height, width, RGB], if the environment can."""
        return None

    def is_raw_atari(self) -> bool:
        """Whether it is an Atari game whose screen nothing has prepared, as `atari: true` would."""
        return False

    def has_renderer(self) -> bool:
        """Whether `render` may give pixels of its own. It is answered without rendering."""
        return type(self).render is not HostEnv.render

    def close(self) -> None:  # noqa: B027  Most hold nothing.
        """Release what the environment holds. Other environments are not affected."""
