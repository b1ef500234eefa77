"""What a player may be asked, and may answer."""

from collections.abc import Generator, Sequence
from enum import StrEnum
from typing import NamedTuple, TypeVar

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

    SUMMON = "summon"
    SET_MONSTER = "set_monster"
    SET_SPELL_OR_TRAP = "set_spell_or_trap"
    FLIP_SUMMON = "flip_summon"
    TO_ATTACK_POSITION = "to_attack_position"
    TO_DEFENCE_POSITION = "to_defence_position"
    ACTIVATE = "activate"
    ATTACK = "attack"
    DIRECT_ATTACK = "direct_attack"
    BATTLE_PHASE = "battle_phase"
    MAIN_PHASE_2 = "main_phase_2"
    END_TURN = "end_turn"
    PASS = "pass"
    # These pick a card, for a cost or an effect.
    TRIBUTE = "tribute"
    DISCARD = "discard"
    DESTROY = "destroy"
    RETURN_TO_HAND = "return_to_hand"
    BANISH = "banish"
    TAKE = "take"
    STRENGTHEN = "strengthen"
    SPECIAL_SUMMON = "special_summon"
    LOOK = "look"
    GIVE_BACK = "give_back"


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

_LABELS = {
    Kind.SUMMON: "Summon {card}",
    Kind.SET_MONSTER: "Set {card}",
    Kind.SET_SPELL_OR_TRAP: "Set {card}",
    Kind.FLIP_SUMMON: "Flip Summon {card}",
    Kind.TO_ATTACK_POSITION: "Put {card} in Attack Position",
    Kind.TO_DEFENCE_POSITION: "Put {card} in Defence Position",
    Kind.ACTIVATE: "Activate {card}",
    Kind.ATTACK: "{card} attacks {target}",
    Kind.DIRECT_ATTACK: "{card} attacks directly",
    Kind.BATTLE_PHASE: "Go to the Battle Phase",
    Kind.MAIN_PHASE_2: "Go to Main Phase 2",
    Kind.END_TURN: "End the turn",
    Kind.PASS: "Pass",
    Kind.TRIBUTE: "Tribute {card}",
    Kind.DISCARD: "Discard {card}",
    Kind.DESTROY: "Destroy {card}",
    Kind.RETURN_TO_HAND: "Return {card} to the hand",
    Kind.BANISH: "Banish {card}",
    Kind.TAKE: "Take {card}",
    Kind.STRENGTHEN: "Strengthen {card}",
    Kind.SPECIAL_SUMMON: "Special Summon {card}",
    Kind.LOOK: "Look at {card}",
    Kind.GIVE_BACK: "Give back {card}",
}
_MARKS = {Zone.MONSTER: "M", Zone.SPELL: "S"}


def label(option: Option, player: int) -> str:
    """An option in words, for the player who has it. M1 to M5 and S1 to S5 are the zones."""
    if option.card and not option.place:
        return f"Use the effect of {option.card.name}"
    return _LABELS[option.kind].format(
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
