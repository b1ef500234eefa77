"""What `play` needs of an environment and its players, which the TUI may not import.

The values are plain dicts, so that the command line can make them without loading Textual.
"""

from collections.abc import Sequence
from typing import Literal, Protocol, TypedDict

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


class PlaySession(Protocol):
    """One episode after another. The methods may be slow, and are called from one thread."""

    env_name: str
    agent_name: str
    """Who plays whatever the person does not."""
    human: bool
    game: bool
    steps_per_second: float
    team: Sequence[str]
    """The names of the agents who act at once."""
    options: Sequence[ActionOption]
    dials: Sequence[Dial]
    """An action is chosen from the options, or else set on the dials."""

    def start(self) -> Moment:
        """Begin the next episode."""

    def move(self, action: Sequence[float], member: int | None = None) -> Moment:
        """Take the person's action, for one member of the team or for all."""

    def advance(self, steps: int = 1) -> Moment:
        """Let the agent move, up to this many times."""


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


class DuelSession(Protocol):
    """A person's duels. The methods may be slow, and are called from one thread."""

    env_name: str

    def start(self) -> Passage:
        """Begin the next duel."""

    def choose(self, choice: Choice, *, skipping: bool = False) -> Passage:
        """Make a choice. `skipping` also passes each chance to respond, until there is news."""


class Reel(Protocol):
    """An episode that is over, to be looked at in any order. Its frames count from 0 to `last`."""

    env_name: str
    seed: int
    seating: str
    game: bool
    viewers: Sequence[str]
    """In a card game, the players by seat. Elsewhere empty."""
    last: int
    turn_starts: Sequence[int]
    """Frames, in order."""
    frames_per_second: float
    result: str
    went_well: bool | None
    remark: str
    """To be shown at the end."""
    fault: str
    """How it differs from its record, if it does."""

    def moment(self, frame: int) -> Moment:
        """A frame of what is not a card game."""

    def table(self, frame: int, viewer: int | None) -> TableMoment:
        """A frame of a card game, for a seat or for one who sees all."""
