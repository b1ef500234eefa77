"""What `play` needs of an environment and its players, which the TUI may not import."""

from collections.abc import Sequence
from typing import Protocol

from coachbox.runlog.records.play import ActionOption, DuelUpdate, Frame, TableFrame
from coachbox.runlog.records.tabletop import Choice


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
    dials: Sequence[list[float]]
    """An action is chosen from the options, or else each of its numbers from a dial's values."""

    def start(self) -> Frame:
        """Begin the next episode."""

    def move(self, action: Sequence[float], member: int | None = None) -> Frame:
        """Take the person's action, for one member of the team or for all."""

    def advance(self, steps: int = 1) -> Frame:
        """Let the agent move, up to this many times."""


class DuelSession(Protocol):
    """A person's duels. The methods may be slow, and are called from one thread."""

    env_name: str

    def start(self) -> DuelUpdate:
        """Begin the next duel."""

    def choose(self, choice: Choice, *, skipping: bool = False) -> DuelUpdate:
        """Make a choice. `skipping` also passes each chance to respond, until there is news."""


class Playback(Protocol):
    """An episode that is over, to be looked at in any order. Its frames count from 0 to `last`."""

    env_name: str
    seed: int
    seating: str
    game: bool
    viewers: Sequence[str]
    """In a card game, the players by seat. Elsewhere empty."""
    last: int
    turn_starts: Sequence[int]
    """The frames at which turns begin, in order."""
    frames_per_second: float
    result: str
    went_well: bool | None
    remark: str
    """To be shown at the end."""
    fault: str
    """How it differs from its record, if it does."""

    def frame(self, index: int) -> Frame:
        """A frame of what is not a card game."""

    def table(self, index: int, viewer: int | None) -> TableFrame:
        """A frame of a card game, for a seat or for one who sees all."""
