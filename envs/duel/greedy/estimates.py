"""`greedy`'s estimates of what cards are worth. A hidden card counts as an average one."""

from dataclasses import replace

from coachbox.envs.duel.cards.pool import CardFacts
from coachbox.envs.duel.effects.base import Restriction, is_ruled, strength
from coachbox.envs.duel.rules.battle import can_attack
from coachbox.envs.duel.rules.options import Option, Zone
from coachbox.envs.duel.rules.state import Card, Table, TurnPhase

UNSEEN_DEFENCE = 1300
_UNSEEN_WORTH, _SET_CARD_WORTH, _SPELL_WORTH = 1200, 1000, 1400


class Estimates:
    """One player's estimates at one decision. `source` is the card that caused the decision."""

    def __init__(self, table: Table, player: int, source: CardFacts | None) -> None:
        self.table, self.player, self.source = table, player, source
        self.side, self.other = table.sides[player], table.sides[1 - player]
        self.ours, self.theirs = self.side.monsters, self.other.monsters
        self.own_turn = table.turn_player == player
        self.may_attack = (
            self.own_turn and table.phase is TurnPhase.MAIN_1 and self.side.turn.may_battle
        )
        self.attackers = [monster for monster in self.ours if can_attack(table, monster)]
        seen = [monster for monster in self.theirs if monster.seen_by(player)]
        self.threat = max((self.strength(monster)[0] for monster in seen), default=0)
        """The highest ATK that the opponent is known to have."""

    def card(self, option: Option) -> Card:
        return self.table.card_at(option.place)

    def strength(self, monster: Card) -> tuple[int, int]:
        return strength(self.table, monster)

    def attack_on_arrival(self, monster: Card) -> int:
        """The ATK that its own monster would have face-up, halved if it could not attack."""
        standing = replace(monster, zone=Zone.MONSTER, face_up=True)
        held = is_ruled(self.table, Restriction.HELD_IN_DEFENCE, standing)
        return self.strength(standing)[0] // (2 if held else 1)

    def worth(self, card: Card) -> int:
        """A card's value to its controller, in points of ATK."""
        if not card.seen_by(self.player):
            return _UNSEEN_WORTH if card.zone is Zone.MONSTER else _SET_CARD_WORTH
        if card.facts.category != "monster":
            return _SPELL_WORTH
        if card.flags.borrowed:
            return 0
        attack, defence = self.strength(card)
        return max(attack, defence * 3 // 4) - 600 * card.facts.tributes * (card.zone is Zone.HAND)

    def removal_gain(self, card: Card) -> int:
        """What this player gains if the card leaves. For one of their own, it is negative."""
        return -self.worth(card) if card.controller == self.player else self.worth(card)

    def tribute_cost(self, monster: Card) -> int:
        """The worth of a monster's cheapest Tributes. An opposing one counts as a gain."""
        offered = [-self.worth(card) for card in self.theirs if card.flags.offered]
        return sum(sorted([*offered, *map(self.worth, self.ours)])[: monster.facts.tributes])

    def is_worth_standing(self, attack: int) -> bool:
        """Whether a monster with this ATK is safe in Attack Position, or can win a battle now."""
        if attack >= self.threat:
            return attack >= 1000 or not self.theirs
        targets = [monster for monster in self.theirs if monster.face_up]
        return self.may_attack and any(attack > self.strength(m)[m.defending] for m in targets)
