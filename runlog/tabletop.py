"""A card game's table as one player, or an onlooker, may see it. What is hidden is not in it."""

from typing import Literal

from pydantic import BaseModel, ConfigDict


class _Seen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Spot(_Seen):
    """Where a card lies."""

    seat: int
    zone: Literal["deck", "hand", "monster", "spell", "field", "graveyard", "banished"]
    index: int


class Face(_Seen):
    """A card. One that the viewer may not look at has no name."""

    name: str = ""
    category: Literal["monster", "spell", "trap", ""] = ""
    line: str = ""
    """Its kind, and a monster's level, attribute and race."""
    text: str = ""
    attack: int | None = None
    defence: int | None = None
    """Both as they stand now."""
    face_down: bool = False
    sideways: bool = False
    """In Defence Position."""
    role: Literal["attacker", "attacked", "chained", "targeted", ""] = ""
    notes: tuple[str, ...] = ()
    """Such as what it is equipped to."""


class Half(_Seen):
    """One player's side of the table. An empty zone is None."""

    deck_name: str
    """Empty for an opponent's."""
    life: int
    deck: int
    hand: tuple[Face, ...]
    monsters: tuple[Face | None, ...]
    spells: tuple[Face | None, ...]
    field: Face | None
    graveyard: tuple[Face, ...]
    banished: tuple[Face, ...]
    notes: tuple[str, ...] = ()
    """What holds for this player just now, and what the viewer has learnt of their cards."""


class Choice(_Seen):
    """Something that the player to move may do."""

    kind: str
    label: str
    spot: Spot | None = None
    target: Spot | None = None
    actions: tuple[int, ...]
    """The environment's actions that make it: several where pages must be turned first."""


class Entry(_Seen):
    """Something that happened. `seat` did it, or had it happen to them."""

    turn: int
    seat: int
    text: str
    """Without a subject, and in the past tense: `summoned Battle Ox`."""


class Tabletop(_Seen):
    """One moment of a duel."""

    halves: tuple[Half, Half]  # by seat
    turn: int
    turn_seat: int
    phase: str
    chain: tuple[str, ...] = ()
    """The names of the cards that wait to resolve, the first link first."""
    log: tuple[Entry, ...] = ()
    """All that the viewer has seen happen, the oldest first."""
    to_move: int | None = None
    prompt: str = ""
    choices: tuple[Choice, ...] = ()
    """These three are given only to the player to move, and to an onlooker."""
    winner: int | None = None
    ending: str = ""
    """Why the duel is over, if it is: `life points`, `deck-out` or `step limit`."""
