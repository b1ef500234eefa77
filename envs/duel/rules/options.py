"""What a player may be asked, and may answer."""

from collections.abc import Generator, Sequence
from enum import StrEnum
from typing import NamedTuple, Self, TypeVar

from coachbox.envs.duel.cards.pool import CardFacts


class Zone(StrEnum):
    """Where cards can be. Traps share the `SPELL` zones."""

    DECK = "deck"
    HAND = "hand"
    MONSTER = "monster"
    SPELL = "spell"
    FIELD = "field"
    GRAVEYARD = "graveyard"
    BANISHED = "banished"


class Place(NamedTuple):
    """Where a card is. `index` counts from 0, and is always 0 in a deck, whose order is secret."""

    player: int
    zone: Zone
    index: int  # type: ignore[assignment]  # It hides the method of tuples.


class Kind(StrEnum):
    """What an option does. Networks know a kind by its position, so a new one goes at the end."""

    SUMMON = "summon", "Summon {card}"
    SET_MONSTER = "set_monster", "Set {card}"
    SET_SPELL_OR_TRAP = "set_spell_or_trap", "Set {card}"
    FLIP_SUMMON = "flip_summon", "Flip Summon {card}"
    TO_ATTACK_POSITION = "to_attack_position", "Put {card} in Attack Position"
    TO_DEFENCE_POSITION = "to_defence_position", "Put {card} in Defence Position"
    ACTIVATE = "activate", "Activate {card}"
    ATTACK = "attack", "{card} attacks {target}"
    DIRECT_ATTACK = "direct_attack", "{card} attacks directly"
    BATTLE_PHASE = "battle_phase", "Go to the Battle Phase"
    MAIN_PHASE_2 = "main_phase_2", "Go to Main Phase 2"
    END_TURN = "end_turn", "End the turn"
    PASS = "pass", "Pass"
    # These pick a card, for a cost or an effect.
    TRIBUTE = "tribute", "Tribute {card}"
    DISCARD = "discard", "Discard {card}"
    DESTROY = "destroy", "Destroy {card}"
    RETURN_TO_HAND = "return_to_hand", "Return {card} to the hand"
    BANISH = "banish", "Banish {card}"
    TAKE = "take", "Take {card}"
    STRENGTHEN = "strengthen", "Strengthen {card}"
    SPECIAL_SUMMON = "special_summon", "Special Summon {card}"
    LOOK = "look", "Look at {card}"
    GIVE_BACK = "give_back", "Give back {card}"

    wording: str
    """The template of an option's label."""

    def __new__(cls, value: str, wording: str) -> Self:
        kind = str.__new__(cls, value)
        kind._value_, kind.wording = value, wording
        return kind


class Option(NamedTuple):
    """One legal answer. It holds nothing that the player who is asked may not know."""

    kind: Kind
    card: CardFacts | None = None
    """None for a card that the player can't see, and for an option about no card."""
    place: Place | None = None
    """None for Last Will, whose summon may come long after the card has gone."""
    target: Place | None = None
    """Where the attacked monster is."""
    target_card: CardFacts | None = None


class Decision(NamedTuple):
    """A question to one player."""

    player: int
    options: Sequence[Option]
    prompt: str
    source: CardFacts | None = None
    """The card whose effect or cost caused the question."""


Result = TypeVar("Result")
Procedure = Generator[Decision, Option, Result]
"""A part of the rules. It yields each question, and is sent the answer."""

PASS = Option(Kind.PASS)

_MARKS = {Zone.MONSTER: "M", Zone.SPELL: "S"}


def label(option: Option, player: int) -> str:
    """An option in words, for the player who has it. M1 to M5 and S1 to S5 are the zones."""
    if option.card and not option.place:
        return f"Use the effect of {option.card.name}"
    return option.kind.wording.format(
        card=_named(option.card, option.place, player),
        target=_named(option.target_card, option.target, player),
    )


def _named(card: CardFacts | None, place: Place | None, player: int) -> str:
    name = card.name if card else "a hidden card"
    if place is None:
        return name
    own = place.player == player
    if place.zone in _MARKS:
        where = f"{_MARKS[place.zone]}{place.index + 1}"
    elif place.zone in (Zone.HAND, Zone.GRAVEYARD):  # The number tells copies apart.
        where = f"{place.zone} {place.index + 1}"
    else:
        where = place.zone
    return f"{name} ({where if own else f'their {where}'})"
