"""The whole state of a duel, hidden cards included."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from random import Random

from coachbox.envs.duel.cards.pool import POOL, CardFacts
from coachbox.envs.duel.rules.history import Event, HistoryEntry
from coachbox.envs.duel.rules.options import Kind, Option, Place, Zone

STARTING_LIFE = 8000
ZONES = 5
_PILES = (Zone.DECK, Zone.HAND, Zone.GRAVEYARD, Zone.BANISHED)


class TurnPhase(StrEnum):
    """The parts of a turn, with those of the Battle Phase apart."""

    DRAW = "Draw Phase"
    STANDBY = "Standby Phase"
    MAIN_1 = "Main Phase 1"
    START_STEP = "Start Step"
    BATTLE_STEP = "Battle Step"
    DAMAGE_STEP = "Damage Step"
    BEFORE_CALCULATION = "Before damage calculation"
    AFTER_CALCULATION = "After damage calculation"
    END_STEP = "End Step"
    MAIN_2 = "Main Phase 2"
    END = "End Phase"


MAIN_PHASES = (TurnPhase.MAIN_1, TurnPhase.MAIN_2)
DAMAGE_STEP = (TurnPhase.DAMAGE_STEP, TurnPhase.BEFORE_CALCULATION, TurnPhase.AFTER_CALCULATION)
BATTLE_PHASE = (TurnPhase.START_STEP, TurnPhase.BATTLE_STEP, *DAMAGE_STEP, TurnPhase.END_STEP)


@dataclass(eq=False, slots=True)
class TurnFlags:
    """A card's state on the field that lasts until the turn ends."""

    arrived: bool = False
    turned: bool = False
    """Its position was changed by hand."""
    attacked: bool = False
    attack_gain: int = 0
    defence_gain: int = 0
    attacks_directly: bool = False
    borrowed: bool = False
    offered: bool = False
    """The opponent may, and must, Tribute it."""
    doomed: bool = False
    """It has been destroyed by battle, and leaves when the Damage Step ends."""


@dataclass(eq=False, slots=True)
class Card:
    """One copy of a card."""

    facts: CardFacts
    owner: int
    controller: int
    zone: Zone = Zone.DECK
    face_up: bool = False
    defending: bool = False
    revealed: bool = False
    """Both players know it, although it lies face-down."""
    equipped_to: "Card | None" = None
    turns_left: int = 0
    flags: TurnFlags = field(default_factory=TurnFlags)

    def seen_by(self, player: int | None) -> bool:
        """Whether this player may know which card it is. None stands for an onlooker."""
        return self.face_up or self.revealed or player is None or player == self.controller


@dataclass(eq=False, slots=True)
class TurnAllowance:
    """A player's state that lasts until the turn ends."""

    summons_made: int = 0
    summon_limit: int = 1
    may_battle: bool = True
    shielded: bool = False
    """Battle neither damages this player nor destroys their monsters."""
    lost_a_monster: bool = False
    last_wills: int = 0

    @property
    def may_summon(self) -> bool:
        return self.summons_made < self.summon_limit


class Side:
    """One player's cards. Only `add` and `remove` may change where they are."""

    def __init__(self, player: int, deck: Sequence[CardFacts]) -> None:
        self.life = STARTING_LIFE
        self.turn = TurnAllowance()
        self.deck: list[Card] = []
        """The last is the next to be drawn."""
        self.hand: list[Card] = []
        self.graveyard: list[Card] = []
        self.banished: list[Card] = []
        self.piles = dict(
            zip(_PILES, (self.deck, self.hand, self.graveyard, self.banished), strict=True)
        )
        self.copies = {zone: bytearray(len(POOL) + 1) for zone in _PILES}
        """How many of each card, by its number, each pile holds."""
        self.rows: dict[Zone, list[Card | None]] = {
            Zone.MONSTER: [None] * ZONES,
            Zone.SPELL: [None] * ZONES,
            Zone.FIELD: [None],
        }
        self.monsters: list[Card] = []
        """Replaced by a new list whenever a monster comes or goes, and never changed."""
        self.back_row: list[Card] = []
        """The spells and traps on the field, a Field Spell too. It is likewise only replaced."""
        self.shown: list[CardFacts] = []
        """The cards that the opponent can be sure are in the hand."""
        self.peeked = 0
        """How many of the deck's top cards the opponent has seen."""
        for facts in reversed(deck):
            self.add(Card(facts, player, player), Zone.DECK)

    def has_room(self, zone: Zone = Zone.MONSTER) -> bool:
        return None in self.rows[zone]

    def add(self, card: Card, zone: Zone) -> None:
        """On top of a pile, or into the first free zone of a row."""
        card.zone = zone
        if row := self.rows.get(zone):
            row[row.index(None)] = card
            self._list_field(zone)
        else:
            self.piles[zone].append(card)
            self.copies[zone][card.facts.number] += 1

    def remove(self, card: Card) -> None:
        if row := self.rows.get(card.zone):
            row[row.index(card)] = None
            self._list_field(card.zone)
        else:
            self.piles[card.zone].remove(card)
            self.copies[card.zone][card.facts.number] -= 1

    def _list_field(self, changed: Zone) -> None:
        monsters, spells, field = self.rows.values()
        if changed is Zone.MONSTER:
            self.monsters = list(filter(None, monsters))
        else:
            self.back_row = list(filter(None, spells + field))


@dataclass(eq=False, slots=True)
class ChainLink:
    """An activation that waits in the chain."""

    card: Card
    player: int
    of_card: bool
    """Whether a spell or trap was itself activated, and not the effect of a face-up card."""
    targets: list[Card] = field(default_factory=list)
    """The targeted cards. One that leaves its place is removed."""


@dataclass(eq=False, slots=True)
class Attack:
    """The attack under way."""

    attacker: Card
    target: Card | None
    just_declared: bool = True


class DuelOver(Exception):  # noqa: N818  It is no error.
    """Ends the duel at once, from however deep in the rules."""

    def __init__(self, loser: int, reason: str) -> None:
        super().__init__(reason)
        self.loser = loser
        self.reason = reason


@dataclass(eq=False, slots=True)
class Table:
    """Both sides, and the state of the turn. Player 0 has the first turn."""

    sides: tuple[Side, Side]
    shuffler: Random | None
    """None if the decks keep their order."""
    turn: int = 0
    turn_player: int = 1
    phase: TurnPhase = TurnPhase.DRAW
    chain: list[ChainLink] = field(default_factory=list)
    triggered: list[Card] = field(default_factory=list)
    """Monsters whose effects will start the next chain."""
    in_force: list[Card] = field(default_factory=list)
    """Face-up cards whose effects are in force."""
    summoned: Card | None = None
    """The monster whose Normal or Flip Summon may be responded to now."""
    attack: Attack | None = None
    gains_reversed: bool = False
    history: list[HistoryEntry] = field(default_factory=list)

    @property
    def monsters(self) -> list[Card]:
        return self.sides[0].monsters + self.sides[1].monsters

    @property
    def back_rows(self) -> list[Card]:
        return self.sides[0].back_row + self.sides[1].back_row

    def place_of(self, card: Card) -> Place:
        side, zone = self.sides[card.controller], card.zone
        cards = side.rows.get(zone) or side.piles[zone]
        index = 0 if cards is side.deck else cards.index(card)
        return Place(card.controller, zone, index)

    def card_at(self, place: Place | None) -> Card:
        """The card at a place that an option names, outside a deck."""
        assert place is not None
        side = self.sides[place.player]
        card = (side.rows.get(place.zone) or side.piles[place.zone])[place.index]
        assert card is not None
        return card

    def option(self, kind: Kind, card: Card, player: int) -> Option:
        """An option about a card, as this player may see it."""
        return Option(kind, card.facts if card.seen_by(player) else None, self.place_of(card))

    def record(
        self,
        player: int,
        event: Event,
        card: Card | None = None,
        *,
        other: CardFacts | None = None,
        amount: int = 0,
    ) -> None:
        """Add an entry to the history. A card that is hidden now stays hidden in it."""
        hidden_from = None if not card or card.face_up or card.revealed else 1 - card.controller
        facts = card.facts if card else None
        self.history.append(
            HistoryEntry(self.turn, player, event, facts, hidden_from, other, amount)
        )
