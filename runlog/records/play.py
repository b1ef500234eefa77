"""What a screen is shown of an episode that is played or replayed."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from coachbox.runlog.records.scene import Scene
from coachbox.runlog.records.tabletop import Choice, Tabletop


class ActionOption(TypedDict):
    """An action that a person can choose."""

    label: str
    keys: tuple[str, ...]
    """Textual's names for them. Empty where there are too many options to give each a key."""
    action: list[float]


class Dial(TypedDict):
    """One number of an action that has several."""

    label: str
    values: list[float]
    rest: int
    """The index of the value at which it starts."""


class Picture(TypedDict):
    """Rows of RGB bytes, from the top down."""

    width: int
    height: int
    pixels: bytes


class Moment(TypedDict):
    """How things stand between two steps."""

    seed: int
    step: int
    reward: float
    total_return: float
    waiting_for: Literal["person", "agent"] | None
    """None once the episode is over."""
    legal: list[list[bool]] | None
    """For each agent, which of the options it may take, unless all always may."""
    scene: Scene | None
    picture: Picture | None
    """Only if there is no scene."""
    numbers: list[str]
    """The observation as lines, if there is neither."""
    overview: dict[str, float]
    last_move: str
    seating: str
    result: str
    went_well: bool | None
    tally: str


class TableMoment(TypedDict):
    """A card game as one viewer sees it."""

    table: Tabletop
    names: Sequence[str]
    """Of the players, by seat."""
    near: int
    """The seat at the bottom of the screen."""
    made: Choice | None
    """What is done next, where the viewer may know."""


class Passage(TypedDict):
    """All that a person sees of a duel between two of their choices."""

    seed: int
    seating: str
    moments: list[TableMoment]
    """The last has their choices, or is the end."""
    result: str
    """Empty until the end."""
    went_well: bool | None
    tally: str
