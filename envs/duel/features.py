"""Encoding cards, options and history entries as rows of small numbers, for one player.

Stored networks depend on these columns, so none may be moved or change its meaning.
"""

from functools import cache, lru_cache

from coachbox.envs.duel.cards.pool import CardFacts
from coachbox.envs.duel.effects.base import strength
from coachbox.envs.duel.rules.battle import battle_result
from coachbox.envs.duel.rules.history import Event, HistoryEntry
from coachbox.envs.duel.rules.options import Kind, Option, Zone
from coachbox.envs.duel.rules.state import Card, Table

Columns = dict[str, int]
"""Names, each with its highest value. The lowest is 0."""

STRENGTH_UNIT, MOST_STRENGTH = 50, 80
_MOST_POINTS = STRENGTH_UNIT * MOST_STRENGTH
_SLOTS = 32
"""The width of the one-hot kinds of option and event, with room for later cards."""


def flags(names: str) -> Columns:
    return dict.fromkeys(names.split(), 1)


def _one_hot(prefix: str, names: list[str]) -> Columns:
    spare = [f"unused_{index}" for index in range(len(names), _SLOTS)]
    return {f"{prefix}_{name}": 1 for name in names + spare}


_STRENGTHS = {"attack": MOST_STRENGTH, "defence": MOST_STRENGTH}
CARD_COLUMNS = (
    {"number": 255}
    | flags("monster spell trap has_effect")
    | {"tributes": 2}
    | _STRENGTHS
    | flags("outmatches_all beats_one withstands_all")
    | flags("own theirs in_hand in_monster_zone in_back_row face_down defending revealed")
    | flags("arrived attacked borrowed_or_offered attacker attack_target chained targeted")
    | {"turns_left": 3}
)
_FIGHT_COLUMNS = (
    flags("target_hidden target_defending")
    | {"target_attack": MOST_STRENGTH, "target_defence": MOST_STRENGTH}
    | flags("destroys is_destroyed")
    | {"damage_dealt": MOST_STRENGTH, "damage_taken": MOST_STRENGTH}
    | flags("lethal")
)
_KINDS = ["more_options", *Kind]
OPTION_COLUMNS = CARD_COLUMNS | _FIGHT_COLUMNS | _one_hot("kind", _KINDS)
HISTORY_COLUMNS = (
    {"number": 255, "recency": 16}
    | flags("own theirs")
    | _STRENGTHS
    | {"amount": MOST_STRENGTH}
    | _one_hot("event", [event.name.lower() for event in Event])
)


def units(points: int) -> int:
    """ATK, DEF or damage as a column's value."""
    return points // STRENGTH_UNIT if points < _MOST_POINTS else MOST_STRENGTH


def _slot(index: int) -> bytes:
    return bytes(slot == index for slot in range(_SLOTS))


_NO_CARD, _NO_FIGHT = bytes(len(CARD_COLUMNS)), bytes(len(_FIGHT_COLUMNS))
_KIND_SLOTS = {kind: _slot(index) for index, kind in enumerate(_KINDS)}
_EVENT_SLOTS = {event: _slot(index) for index, event in enumerate(Event)}
_PLAIN_KINDS = {kind: _NO_FIGHT + slot for kind, slot in _KIND_SLOTS.items()}
_ATTACKS = (Kind.ATTACK, Kind.DIRECT_ATTACK)
_HIDDEN = bytes(list(CARD_COLUMNS).index("own"))
_UNINVOLVED = bytes(4)
_UNMARKED = _NO_CARD[list(CARD_COLUMNS).index("arrived") :]


@lru_cache(maxsize=50_000)
def _card_columns(facts: CardFacts, figures: tuple[int, int], rivals: tuple[int, int]) -> bytes:
    """A card's own columns. `rivals` are the opposing side's entry in `Viewpoint.extremes`."""
    (attack, defence), (best, easiest) = figures, rivals
    is_monster = facts.category == "monster"
    categories = (is_monster, facts.category == "spell", facts.category == "trap")
    compared = (attack > best, attack > easiest, defence >= best) if is_monster else (0, 0, 0)
    printed = (facts.number, *categories, bool(facts.text), facts.tributes)
    return bytes((*printed, units(attack), units(defence), *compared))


@cache
def _place_columns(own: bool, zone: Zone, face_up: bool, defending: bool, revealed: bool) -> bytes:
    zones = (zone is Zone.HAND, zone is Zone.MONSTER, zone in (Zone.SPELL, Zone.FIELD))
    return bytes((own, not own, *zones, not face_up, defending, revealed))


@lru_cache(maxsize=50_000)
def _unplayed_row(facts: CardFacts, zone: Zone, rivals: tuple[int, int]) -> bytes:
    """The row of a card in the viewer's hand or deck."""
    card = _card_columns(facts, (facts.attack, facts.defence), rivals)
    return card + _place_columns(True, zone, False, False, False) + _UNMARKED


class Viewpoint:
    """One player's view of one moment."""

    def __init__(self, table: Table, player: int) -> None:
        self.table = table
        self.player = player
        self.strengths: dict[Card, tuple[int, int]] = {}
        """The ATK and DEF of each monster on the field that the player can see."""
        self.extremes = [self._measure(side.monsters) for side in table.sides]
        """For each side, the highest ATK, and the least that an attacker must overcome."""
        self._rows: dict[Card, bytes] = {}

    def card_rows(self, hand_rows: int) -> bytes:
        """`CARD_COLUMNS` of the field and the hand, the player's own cards first."""
        own, other = self.table.sides[self.player], self.table.sides[1 - self.player]
        rows, rivals = self._rows, self.extremes[1 - self.player]
        for card in own.monsters + other.monsters + own.back_row + other.back_row:
            rows[card] = self._card_row(card)
        for card in own.hand[:hand_rows]:
            rows[card] = _unplayed_row(card.facts, card.zone, rivals)
        return b"".join(rows.values())

    def option_row(self, option: Option | None) -> bytes:
        """`OPTION_COLUMNS`. None stands for the way to the next page."""
        if option is None:
            return _NO_CARD + _PLAIN_KINDS["more_options"]
        kind, facts, place, _, _ = option
        if place is None or place.zone == "deck":
            rivals = self.extremes[1 - self.player]
            row = _unplayed_row(facts, Zone.DECK, rivals) if facts else _NO_CARD
            return row + _PLAIN_KINDS[kind]
        card = self.table.card_at(place)
        row = self._rows.get(card) or self._card_row(card)
        if kind in _ATTACKS:
            return row + self._fight(card, option) + _KIND_SLOTS[kind]
        return row + _PLAIN_KINDS[kind]

    def _measure(self, monsters: list[Card]) -> tuple[int, int]:
        best, easiest = 0, _MOST_POINTS
        for monster in monsters:
            if monster.face_up or monster.seen_by(self.player):
                figures = self.strengths[monster] = strength(self.table, monster)
                if figures[0] > best:
                    best = figures[0]
                if figures[monster.defending] < easiest:
                    easiest = figures[monster.defending]
        return best, easiest

    def _card_row(self, card: Card) -> bytes:
        facts, state, own = card.facts, card.flags, card.controller == self.player
        if figures := self.strengths.get(card):
            row = _card_columns(facts, figures, self.extremes[1 - card.controller])
        elif own or card.face_up or card.revealed:
            # A monster in a Graveyard is compared as the player's own, which it may become.
            row = _card_columns(
                facts, (facts.attack, facts.defence), self.extremes[1 - self.player]
            )
        else:
            row = _HIDDEN
        row += _place_columns(own, card.zone, card.face_up, card.defending, card.revealed)
        lent = state.borrowed or state.offered
        busy = self.table.attack or self.table.chain
        if not (state.arrived or state.attacked or lent or busy or card.turns_left):
            return row + _UNMARKED
        parts = self._parts_of(card) if busy else _UNINVOLVED
        return row + bytes((state.arrived, state.attacked, lent, *parts, card.turns_left))

    def _parts_of(self, card: Card) -> tuple[bool, bool, bool, bool]:
        """Whether it attacks, is attacked, is in the chain and is targeted."""
        attack, chained, targeted = self.table.attack, False, False
        for link in self.table.chain:
            chained, targeted = chained or link.card is card, targeted or card in link.targets
        if attack is None:
            return False, False, chained, targeted
        return attack.attacker is card, attack.target is card, chained, targeted

    def _fight(self, attacker: Card, option: Option) -> bytes:
        table = self.table
        target = table.card_at(option.target) if option.target else None
        if target and target not in self.strengths:
            return b"\1\1" + _NO_FIGHT[2:]
        attack, defence = self.strengths[target] if target else (0, 0)
        _, (taken, dealt), (is_destroyed, destroys) = battle_result(table, attacker, target)
        lethal = dealt >= table.sides[1 - self.player].life
        aim = (0, bool(target and target.defending), units(attack), units(defence))
        return bytes((*aim, destroys, is_destroyed, units(dealt), units(taken), lethal))


def history_row(entry: HistoryEntry, player: int) -> bytes:
    """`HISTORY_COLUMNS`, with 0 for the recency."""
    own, event = entry.player == player, entry.event
    return _event_row(event, entry.card_for(player), own, entry.amount)


@lru_cache(maxsize=50_000)
def _event_row(event: Event, card: CardFacts | None, own: bool, amount: int) -> bytes:
    number, attack, defence = (card.number, card.attack, card.defence) if card else (0, 0, 0)
    figures = (units(attack), units(defence), 0 if event is Event.BEGAN else units(amount))
    return bytes((number, 0, own, not own, *figures)) + _EVENT_SLOTS[event]
