"""The history of a duel. It leaves out passes, since being asked reveals a set trap."""

from enum import StrEnum
from typing import NamedTuple

from coachbox.envs.duel.cards.pool import CardFacts


class Event(StrEnum):
    """What can happen, in words. Networks know each by its position, so add new ones at the end."""

    BEGAN = "began turn {amount}"
    DREW = "drew {card}"
    SUMMONED = "summoned {card}"
    SET_MONSTER = "set {card} as a monster"
    SET_SPELL_OR_TRAP = "set {card}"
    FLIP_SUMMONED = "flip summoned {card}"
    SPECIAL_SUMMONED = "special summoned {card}"
    TO_ATTACK_POSITION = "turned {card} to Attack Position"
    TO_DEFENCE_POSITION = "turned {card} to Defence Position"
    FLIPPED = "had {card} flipped"
    ACTIVATED = "activated {card}"
    TARGETED = "targeted {card}"
    ATTACKED = "attacked {other} with {card}"
    ATTACKED_DIRECTLY = "attacked directly with {card}"
    LOST = "lost {card}"
    TRIBUTED = "tributed {card}"
    DISCARDED = "discarded {card}"
    BANISHED = "had {card} banished"
    RETURNED = "took {card} back to the hand"
    TOOK_CONTROL = "took control of {card}"
    SAW = "saw {card}"
    DAMAGED = "took {amount} damage"
    HEALED = "gained {amount} LP"
    PAID = "paid {amount} LP"


class HistoryEntry(NamedTuple):
    """One thing that a player did, or that happened to them."""

    turn: int
    player: int
    event: Event
    card: CardFacts | None
    hidden_from: int | None
    """The player who does not learn which card it was."""
    other: CardFacts | None
    """The monster that was attacked, if it was face-up."""
    amount: int

    def card_for(self, viewer: int | None) -> CardFacts | None:
        """The card, if this player saw it. None stands for an onlooker, who sees all."""
        return None if viewer is not None and viewer == self.hidden_from else self.card

    def words(self, viewer: int | None) -> str:
        """The entry in words, without the player's name."""
        card = self.card_for(viewer)
        return self.event.format(
            card=card.name if card else "a card",
            other=self.other.name if self.other else "a face-down monster",
            amount=self.amount,
        )
