"""Duels that begin from a chosen table, and are played by naming cards."""

from collections.abc import Sequence
from dataclasses import dataclass
from unittest.mock import patch

from coachbox.envs.duel import Engine, Kind, Zone
from coachbox.envs.duel.cards.pool import BY_NAME
from coachbox.envs.duel.effects.base import strength
from coachbox.envs.duel.rules.moves import bring_into_force, put_on_field
from coachbox.envs.duel.rules.options import PASS
from coachbox.envs.duel.rules.state import STARTING_LIFE, Card, TurnFlags, TurnPhase
from coachbox.envs.duel.rules.turns import play_turn

FILLER = "Gaia The Fierce Knight"


@dataclass
class Seat:
    """A player's cards, by name. Those on the field have been there since an earlier turn."""

    hand: Sequence[str] = ()
    attack: Sequence[str] = ()
    defence: Sequence[str] = ()
    set: Sequence[str] = ()
    """Face-down monsters, spells and traps."""
    active: Sequence[str] = ()
    """Face-up field and continuous cards."""
    graveyard: Sequence[str] = ()
    deck: Sequence[str] = (FILLER,) * 10
    life: int = STARTING_LIFE


class Staged(Engine):
    """Main Phase 1 of player 0 in turn 3, who has just drawn their hand's last card, or FILLER."""

    def __init__(self, mine=None, theirs=None):
        self._seats = mine, theirs = mine or Seat(), theirs or Seat()
        decks = ([*(mine.hand[-1:] or [FILLER]), *mine.deck], theirs.deck)
        with patch("coachbox.envs.duel.rules.engine.play_duel", self._play):
            super().__init__(*([BY_NAME[name].passcode for name in deck] for deck in decks))
        self.settle()

    def _play(self, table):
        for player, seat in enumerate(self._seats):
            self._lay_out(player, seat)
        table.turn = 2
        while True:
            yield from play_turn(table)

    def _lay_out(self, player, seat):
        side = self.table.sides[player]
        side.life = seat.life

        def new(name, zone):
            side.add(card := Card(BY_NAME[name], player, player, face_up=zone != Zone.HAND), zone)
            return card

        for name in seat.hand if player else seat.hand[:-1]:
            new(name, Zone.HAND)
        for name in seat.graveyard:
            new(name, Zone.GRAVEYARD)
        for place in ("attack", "defence", "set", "active"):
            for name in getattr(seat, place):
                card = new(name, Zone.HAND)
                defending = card.facts.category == "monster" and place != "attack"
                put_on_field(self.table, card, player, face_up=place != "set", defending=defending)
                card.flags = TurnFlags()
                if place == "active":
                    bring_into_force(self.table, card)

    def offered(self, kind):
        """The cards, hidden ones too, that the open question has such an option for."""
        return [self._name(one.card, one.place) for one in self.options if one.kind is kind]

    def comes_up(self, kind, card=None, target=None):
        """Both players pass until this is offered, or until there is nothing to pass on."""
        while not self._matching(kind, card, target) and PASS in self.options:
            self.play(PASS)
        return bool(self._matching(kind, card, target))

    def choose(self, kind, card=None, target=None):
        """Take the first such option that comes up."""
        assert self.comes_up(kind, card, target), f"no {kind} {card} among {self.labels()}"
        self.play(self._matching(kind, card, target)[0])

    def settle(self):
        """Both players pass for as long as they can."""
        while PASS in self.options:
            self.play(PASS)

    def do(self, kind, card=None, target=None):
        """Choose, and let it happen with no response."""
        turn, ends = self.table.turn, kind is Kind.END_TURN or self.table.phase is TurnPhase.END
        self.choose(kind, card, target)
        self.settle()
        # Or a test that something is not offered would look at the wrong player's options.
        assert ends or self.table.turn == turn, "nothing was left to do, so the turn has ended"

    def activate(self, card):
        self.do(Kind.ACTIVATE, card)

    def declare(self, attacker, target=None):
        """Declare an attack, a direct one if there is no target."""
        if self.table.phase is TurnPhase.MAIN_1:
            self.do(Kind.BATTLE_PHASE)
        self.choose(Kind.ATTACK if target else Kind.DIRECT_ATTACK, attacker, target)

    def fight(self, attacker, target=None):
        self.declare(attacker, target)
        self.settle()

    def end_turn(self, times=1):
        for _ in range(times):
            self.do(Kind.END_TURN)

    @property
    def life(self):
        return tuple(side.life for side in self.table.sides)

    @property
    def chain(self):
        return [link.card.facts.name for link in self.table.chain]

    def names(self, pile):
        """Both players' `monsters`, `back_row`, `hand`, `graveyard`, `banished` or `deck`."""
        return tuple([card.facts.name for card in getattr(side, pile)] for side in self.table.sides)

    def card(self, name):
        """The only one of this name on the field."""
        table = self.table
        [card] = [card for card in table.monsters + table.back_rows if card.facts.name == name]
        return card

    def strength(self, name):
        return strength(self.table, self.card(name))

    def seen_by(self, player):
        """The history, as this player knows it."""
        return [one.words(player) for one in self.table.history]

    def _matching(self, kind, card, target):
        return [
            one
            for one in self.options
            if one.kind is kind
            and card in (None, self._name(one.card, one.place))
            and target in (None, self._name(one.target_card, one.target))
        ]

    def _name(self, facts, place):
        facts = facts or (place and self.table.card_at(place).facts)
        return facts and facts.name
