"""The description of an environment: its spaces, its players and its names."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete
from numpy.typing import NDArray

Observations = Any
"""An array, or a flat dict of arrays, in NumPy or JAX."""


class Sight(NamedTuple):
    """All that a network is shown at one step. What the spec does not call for is None."""

    observations: Observations  # [agent, ...]
    masks: Any = None  # [agent, *spec.mask_shape], true where legal
    seat: Any = None  # a scalar: who is to move
    present: Any = None  # [agent], true while in the episode
    state: Any = None  # [feature], for a central critic
    seats_out: Any = None  # [seat], true once a player is out of a game that goes on


@dataclass(frozen=True)
class ObservationField:
    """One named number in an observation, in the environment's own units."""

    name: str
    description: str
    low: float
    high: float
    step: float = 0.0
    """The spacing of its values if they are discrete, or else 0."""
    label: str = ""
    """What a sentence calls it. By default its name."""
    unit: str = ""


@dataclass(frozen=True)
class Briefing:
    """An environment described for a language model. It states facts, and gives no strategy."""

    world: str
    """The world and the goal."""
    agent_names: tuple[str, ...]
    actions: dict[str, float]
    """The actions by name. For a continuous action, these are a few notable values."""
    idle: str
    """The action taken where a policy names none: the one that does nothing, if there is one."""
    starting_policy: str = "Earn as high a return as you can."
    attention: str | None = None
    """The field that is not 0 while an agent can affect the outcome. If None, it always can."""
    resolution: dict[str, float] = field(default_factory=dict)
    """The fields that a model is told when it acts, each with the width of its ranges.

    If none is given, it is told every field to a few digits.
    """
    step_name: str = "step"
    """What `world` calls one step of an episode."""
    action_meanings: dict[str, str] = field(default_factory=dict)
    """What some of the actions do, by name, where `world` does not say."""
    controls: dict[str, str] = field(default_factory=dict)
    """The dimensions of a continuous action, in order, each with its meaning if it has one."""


@dataclass(frozen=True)
class Tables:
    """Which keys of a `Dict` observation list cards, so that a network can read them one by one.

    A card is known by a number from 1. A card that is hidden is 0, and so is an unused row.
    """

    rows: tuple[str, ...]
    """Boxes of [row, column] with bounds from 0. The first column is a card's number. The first box
    has the cards in play."""
    options: str
    """The one of those whose row `i` describes action `i`."""
    passcodes: tuple[int, ...]
    """Of the cards numbered 1, 2 and so on."""
    capacity: int
    """More than any number, now or after cards are added."""
    piles: tuple[str, ...] = ()
    """Boxes of [pile, number], which count the copies of each card."""


@dataclass(frozen=True)
class EnvSpec:
    """The spaces of alike agents who act at once, or of players who take turns."""

    num_agents: int
    """How many act at each step. In a turn-based game, one."""
    observation_space: Box | Dict
    """What one agent sees. A `Dict` holds boxes. A box of three axes is [height, width, channel].

    Vectors of floats are centred within their bounds. Other boxes are only scaled, so 0 stays 0.
    """
    action_space: Box | Discrete | MultiDiscrete
    """What one agent may do. It has at most one axis, and choices count from 0."""
    state_space: Box | None = None
    """The whole world as a vector, which a central critic may see."""
    fields: tuple[ObservationField, ...] = ()
    """The names of an observation's entries, in order, where it has names."""
    briefing: Briefing | None = None
    seats: int = 1
    """How many players take turns. One may move several times in a row."""
    zero_sum: bool = True
    """Whether what one seat wins, the others lose."""
    own_rewards: bool = False
    """Whether each agent has its own reward, in place of the team's."""
    masked: bool = False
    """Whether some actions are at times illegal. Continuous ones can't be."""
    agents_leave: bool = False
    """Whether an agent can be out of an episode that goes on."""
    has_goal: bool = False
    """Whether an episode can succeed."""
    action_names: tuple[str, ...] = ()
    """What a person calls each discrete action. `up`, `down`, `left` and `right` get the arrows."""
    tables: Tables | None = None
    agent_kinds: tuple[int, ...] = ()
    """Where agents who act at once are unlike, each one's kind, numbered from 0 without gaps."""
    native: dict[str, Any] | None = field(default=None, compare=False, repr=False)
    """The spaces before an adapter converted them, from `native_spaces`, for `load_agent`."""
    in_text: bool = False
    """Whether each observation and action is a string. The spaces then stand for nothing."""

    @property
    def mask_shape(self) -> tuple[int, ...]:
        """One agent's mask: [action], or [choice, option] padded with false to the most options."""
        space = self.action_space
        if isinstance(space, MultiDiscrete):
            return len(space.nvec), int(space.nvec.max())
        assert isinstance(space, Discrete)
        return (int(space.n),)

    @property
    def reward_count(self) -> int:
        """How many rewards a step gives: one for each seat, for each agent, or for the team."""
        return self.num_agents if self.own_rewards else self.seats


def box_of(fields: Sequence[ObservationField]) -> Box:
    """The space of a vector of these fields."""
    low = np.array([one.low for one in fields], np.float32)
    high = np.array([one.high for one in fields], np.float32)
    return Box(low, high)


def checked_actions(actions: NDArray[Any], spec: EnvSpec) -> NDArray[Any]:
    """Check one step's actions and give them their shape and type. Continuous ones are clipped."""
    space, agents = spec.action_space, spec.num_agents
    actions, shape = np.asarray(actions), (agents, *(space.shape or ()))
    if actions.size != np.prod(shape):
        raise ValueError(f"expected actions of shape {shape}, not {actions.shape}")
    actions = actions.reshape(shape)
    if isinstance(space, Box):
        if np.isnan(actions).any():
            raise ValueError("an action is not a number")
        return np.asarray(np.clip(actions, space.low, space.high), np.float32)
    counts = space.n if isinstance(space, Discrete) else space.nvec
    if not ((actions >= 0) & (actions < counts) & (actions == np.floor(actions))).all():
        raise ValueError(
            f"actions must be whole numbers from 0 to {counts - 1}, not {actions.tolist()}"
        )
    return actions.astype(np.int32)
