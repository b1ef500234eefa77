"""What the numbers in ygoenv's rows of cards and options mean, in words."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

from numpy.typing import NDArray

PHASES = (
    *("Draw Phase", "Standby Phase", "Main Phase 1", "Start Step", "Battle Step", "Damage Step"),
    *("Damage calculation", "End Step", "Main Phase 2", "End Phase"),
)
PROMPTS = {
    1: "Your move",
    2: "Respond?",
    **dict.fromkeys((3, 9, 12), "Choose a card"),
    4: "Choose a Tribute",
    5: "Choose a position",
    **dict.fromkeys((6, 7), "Use the effect?"),
    8: "Battle Phase",
    10: "Choose an effect",
    **dict.fromkeys((11, 13), "Choose a zone"),
    **dict.fromkeys((14, 15, 16), "Declare one"),
}
_ZONES = ("", "deck", "hand", "monster", "spell", "graveyard", "banished", "extra")
_ATTRIBUTES = ("", "EARTH", "WATER", "FIRE", "WIND", "LIGHT", "DARK", "DIVINE")
_TYPES = (
    *("normal", "effect", "fusion", "ritual", "trap", "spirit", "union", "gemini", "tuner"),
    *("synchro", "token", "quick-play", "continuous", "equip", "field", "counter", "flip", "toon"),
    *("xyz", "pendulum", "special summon", "link"),
)
_POSITIONS = {
    1: "Attack Position",
    2: "Face-down Attack Position",
    4: "Defence Position",
    6: "Face-down Defence Position",
}
_ONWARD = {
    1: ("battle_phase", "Go to the Battle Phase"),
    2: ("main_phase_2", "Go to Main Phase 2"),
    3: ("end_turn", "End the turn"),
}
_PLACES = [*(f"M{n}" for n in range(1, 8)), *(f"S{n}" for n in range(1, 9))]
_CANCEL, _FIRST_EFFECT, _FIRST_PROMPT = 9, 2, 16


class Act(NamedTuple):
    kind: str
    label: str
    done: str


ACTS = {
    1: Act("set_spell_or_trap", "Set {card}", "set {card}"),
    2: Act("to_attack_position", "Change the position of {card}", "turned {card}"),
    3: Act("summon", "Special Summon {card}", "special summoned {card}"),
    4: Act("summon", "Summon {card}", "summoned {card}"),
    5: Act("set_monster", "Set {card}", "set {card} as a monster"),
    6: Act("attack", "Attack with {card}", "attacked with {card}"),
    7: Act("direct_attack", "Attack directly with {card}", "attacked with {card}"),
    8: Act("activate", "Activate {card}", "activated {card}"),
}


class CardRow(NamedTuple):
    """A row of `cards_`."""

    number: int
    zone: str
    place: int
    """From 1."""
    theirs: int
    """1 for a card of the player who is not to move."""
    face_down: bool
    defending: bool
    is_material: bool
    row: list[int]

    @classmethod
    def of(cls, array: NDArray[Any]) -> "CardRow":
        row = array.tolist()
        lying = row[5] in (2, 6, 7), row[5] in (4, 6, 8), bool(row[6])
        return cls(256 * row[0] + row[1], _ZONES[row[2]], row[3], row[4], *lying, row)

    @property
    def where(self) -> str:
        """Its place, to follow its name. Nothing for the hand of the player to move."""
        letter = {"monster": "M", "spell": "S"}.get(self.zone)
        place = f"{letter}{self.place}" if letter else self.zone.replace("extra", "Extra Deck")
        place = f"under {place}" if self.is_material else place.replace("S6", "field")
        return f" (their {place})" if self.theirs else "" if place == "hand" else f" ({place})"

    @property
    def printed(self) -> dict[str, Any]:
        """The fields of a `Face` that its numbers give."""
        row = self.row
        category = next(compress(("monster", "spell", "trap"), row[16:19]), "")
        line = " ".join([*compress(_TYPES, row[19:]), category])
        notes = compress((f"counters: {row[10]}", "negated"), row[10:12])
        facts = {"category": category, "line": line, "notes": tuple(notes)}
        if category != "monster":
            return facts
        rank = "Link" if row[40] else "Rank" if row[37] else "Level"
        strength = {"attack": 256 * row[12] + row[13], "defence": 256 * row[14] + row[15]}
        return facts | strength | {"line": f"{rank} {row[9]} {_ATTRIBUTES[row[7]]}, {line}"}


class OptionRow(NamedTuple):
    """A row of `actions_`."""

    row: int
    """Of its card in `cards_`, from 1."""
    number: int
    question: int
    act: int
    finishes: int
    effect: int
    phase: int
    position: int
    declared: int
    place: int
    attribute: int

    @classmethod
    def of(cls, array: NDArray[Any]) -> "OptionRow":
        row, upper, lower, *rest = array.tolist()
        return cls(row, 256 * upper + lower, *rest)

    def words(self, card: str, effects: Sequence[str]) -> tuple[str, str]:
        """Its kind and its label, given its card's name and what that card's effects are called."""
        if self.phase:
            return _ONWARD[self.phase]
        if self.act == _CANCEL:
            return "pass", "Pass"
        if act := ACTS.get(self.act):
            label = act.label.format(card=card or "the effect")
            if self.effect >= _FIRST_PROMPT:  # Only ygoenv has the list that this counts through.
                return act.kind, f"{label}: prompt {self.effect}"
            called = self.effect >= _FIRST_EFFECT and effects[self.effect - _FIRST_EFFECT :]
            return act.kind, f"{label}: {called[0]}" if called and called[0] else label
        theirs, place = divmod(self.place - 1, len(_PLACES))
        labels = {
            "Finish": self.finishes,
            _POSITIONS.get(self.position, "Another position"): self.position,
            f"Zone {'their ' if theirs else ''}{_PLACES[place]}": self.place,
            _ATTRIBUTES[self.attribute]: self.attribute,
            str(self.declared): self.declared,
        }
        return "choose", next(compress(labels, labels.values()), card or "Go on")
