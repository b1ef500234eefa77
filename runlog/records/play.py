"""What a screen is shown of an episode that is played or replayed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypedDict

from PIL.Image import Image

from coachbox.runlog.records.scene import Scene
from coachbox.runlog.records.tabletop import Choice, Tabletop


class ActionOption(TypedDict):
    """An action that a person can choose."""

    label: str
    keys: tuple[str, ...]
    """Textual's names for them. Empty where there are too many options to give each a key."""
    action: list[float]


@dataclass(kw_only=True)
class _Status:
    seed: int
    seating: str = ""
    result: str = ""
    """Empty until the episode is over."""
    went_well: bool | None = None
    summary: str = ""
    """The results of the episodes that are over."""


@dataclass(kw_only=True)
class Frame(_Status):
    """The state of an episode between two steps."""

    step: int
    reward: float = 0.0
    total_return: float
    last_move: str = ""
    waiting_for: Literal["person", "agent"] | None
    """None once the episode is over."""
    legal: list[list[bool]] | None = None
    """For each agent, which of the options it may take, unless all always may."""
    scene: Scene | None
    picture: Image | None
    """Only if there is no scene."""
    numbers: list[str]
    """The observation as lines, if there is neither."""
    overview: dict[str, float]

    def legal_options(self, count: int, member: int | None = None) -> list[int]:
        """Which of `count` options the person may take for this member of a team, or for any."""
        options = range(count if self.waiting_for == "person" else 0)
        if self.legal is None:
            return list(options)
        masks = self.legal if member is None else [self.legal[member]]
        return [index for index in options if any(mask[index] for mask in masks)]


class TableFrame(NamedTuple):
    """A card game as one viewer sees it."""

    table: Tabletop
    names: Sequence[str]
    """Of the players, by seat."""
    near: int
    """The seat at the bottom of the screen."""
    made: Choice | None = None
    """What is done next, where the viewer may know."""


@dataclass(kw_only=True)
class DuelUpdate(_Status):
    """All that a person sees of a duel between two of their choices."""

    frames: list[TableFrame]
    """The last has their choices, or is the end."""
