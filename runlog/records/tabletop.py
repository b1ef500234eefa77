"""A card game's table as one player, or an onlooker, may see it. What is hidden is not in it."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict

ZoneName = Literal["deck", "hand", "monster", "spell", "field", "graveyard", "banished"]
FULL_LIFE = 8000


class _Seen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Spot(_Seen):
    """Where a card lies."""

    seat: int
    zone: ZoneName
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

    @property
    def posture(self) -> str:
        """How a monster lies, in words."""
        position = "Defence Position" if self.sideways else "Attack Position"
        return f"face-down {position}" if self.face_down else position

    @property
    def strength(self) -> str:
        """Empty unless it is known to be a monster."""
        return "" if self.attack is None else f"ATK {self.attack}  DEF {self.defence}"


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

    def cards(self, zone: ZoneName) -> tuple[Face | None, ...]:
        """What a spot's index counts through. A deck shows nothing."""
        zones: dict[ZoneName, tuple[Face | None, ...]] = {
            "deck": (),
            "hand": self.hand,
            "monster": self.monsters,
            "spell": self.spells,
            "field": (self.field,),
            "graveyard": self.graveyard,
            "banished": self.banished,
        }
        return zones[zone]


class Choice(_Seen):
    """Something that the player to move may do."""

    kind: str
    label: str
    spot: Spot | None = None
    target: Spot | None = None
    card: Face | None = None
    """The card that it is about, where the table does not show it: one in a deck."""
    actions: tuple[int, ...]
    """The environment's actions that make it: several where pages must be turned first."""


class TableLogEntry(_Seen):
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
    log: tuple[TableLogEntry, ...] = ()
    """All that the viewer has seen happen, the oldest first."""
    to_move: int | None = None
    prompt: str = ""
    choices: tuple[Choice, ...] = ()
    """These three are given only to the player to move, and to an onlooker."""
    winner: int | None = None
    ending: str = ""
    """Why the duel is over, if it is: such as `life points`, `step limit` or `abort`."""
    fault: str = ""
    """What went wrong, after an abort."""

    def at(self, spot: Spot) -> Face | None:
        """The card that lies there, if one does."""
        cards = self.halves[spot.seat].cards(spot.zone)
        return cards[spot.index] if spot.index < len(cards) else None

    def spots(self, seat: int, zone: ZoneName) -> list[Spot]:
        """Every place in a player's zone."""
        count = len(self.halves[seat].cards(zone))
        return [Spot(seat=seat, zone=zone, index=index) for index in range(count)]

    def choice_begun_by(self, actions: Sequence[int]) -> Choice | None:
        """The choice that these actions, from the first of them on, make."""
        made = (one for one in self.choices if tuple(actions[: len(one.actions)]) == one.actions)
        return next(made, None)

    def opens_turn(self, index: int) -> bool:
        """Whether this entry of the log is the first of its turn."""
        return self.log[index].turn != (self.log[index - 1].turn if index else 0)

    def outcome(self, names: Sequence[str]) -> str:
        """How it ended, as a sentence. Empty until it has."""
        if not self.ending:
            return ""
        if self.fault:
            return f"The engine aborted in turn {self.turn}: {self.fault}."
        verdict = "A draw" if self.winner is None else f"{names[self.winner]} won"
        return f"{verdict} by {self.ending} in turn {self.turn}."

    def unasked(self) -> "Tabletop":
        """The same, without a sign of who is to move."""
        return self.model_copy(update={"to_move": None, "prompt": "", "choices": ()})

    def sketch(self) -> "Tabletop":
        """Only what a glance at the table shows, which is a small part of the whole."""
        halves = tuple(_sketched_half(half) for half in self.halves)
        return self.unasked().model_copy(update={"halves": halves, "log": ()})


def _sketched_half(half: Half) -> Half:
    def bare(face: Face | None) -> Face | None:
        return face and face.model_copy(update={"line": "", "text": "", "notes": ()})

    return half.model_copy(
        update={
            "hand": tuple(map(bare, half.hand)),
            "monsters": tuple(map(bare, half.monsters)),
            "spells": tuple(map(bare, half.spells)),
            "field": bare(half.field),
            "graveyard": (Face(),) * len(half.graveyard),
            "banished": (Face(),) * len(half.banished),
            "notes": (),
        }
    )
