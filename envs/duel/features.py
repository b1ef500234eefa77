"""A card, an option and a happening as rows of small numbers, as one player may see them.

Stored networks depend on these columns, so none may be moved or change its meaning.
"""

from coachbox.configs.duel.cards import POOL, Facts
from coachbox.envs.duel.battle import clash
from coachbox.envs.duel.effects import strength
from coachbox.envs.duel.happenings import Deed, Happening
from coachbox.envs.duel.options import Kind, Option, Zone
from coachbox.envs.duel.state import Card, Table

Columns = dict[str, int]
"""Names, each with its highest value. The lowest is 0."""

STRENGTH_UNIT, MOST_STRENGTH = 50, 80
_SLOTS = 32
"""For kinds of option and of deed, with room for those that later cards may bring."""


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
    | _one_hot("deed", [deed.name.lower() for deed in Deed])
)


def units(points: int) -> int:
    """ATK, DEF or damage as a column's value."""
    return min(points // STRENGTH_UNIT, MOST_STRENGTH)


def _printed(facts: Facts) -> bytes:
    categories = (facts.category == name for name in ("monster", "spell", "trap"))
    return bytes((facts.number, *categories, bool(facts.text), facts.tributes))


def _slot(index: int) -> bytes:
    return bytes(slot == index for slot in range(_SLOTS))


_PRINTED = {facts: _printed(facts) for facts in POOL}
_HIDDEN = bytes(len(_PRINTED[POOL[0]]))
_NO_STRENGTH = bytes(5)
_STATE_WIDTH = len(CARD_COLUMNS) - len(_HIDDEN) - len(_NO_STRENGTH)
_IN_OWN_HAND = bytes((1, 0, 1)).ljust(_STATE_WIDTH, b"\0")
_NO_CARD, _NO_FIGHT = bytes(len(CARD_COLUMNS)), bytes(len(_FIGHT_COLUMNS))
_KIND_SLOTS = {kind: _slot(index) for index, kind in enumerate(_KINDS)}
_DEED_SLOTS = {deed: _slot(index) for index, deed in enumerate(Deed)}
_ATTACKS = (Kind.ATTACK, Kind.DIRECT_ATTACK)
_HAND, _MONSTER, _BACK_ROW = Zone.HAND, Zone.MONSTER, (Zone.SPELL, Zone.FIELD)

MORE_OPTIONS_ROW = _NO_CARD + _NO_FIGHT + _KIND_SLOTS["more_options"]


class Viewpoint:
    """One player's view of one moment. It works out each card's row once."""

    def __init__(self, table: Table, player: int) -> None:
        self.table = table
        self.player = player
        self.monsters = [side.monsters for side in table.sides]
        self.strengths = {
            monster: strength(table, monster)
            for monsters in self.monsters
            for monster in monsters
            if monster.seen_by(player)
        }
        self.best_attack = [0, 0]
        self._easiest = [MOST_STRENGTH * STRENGTH_UNIT] * 2
        for monster, figures in self.strengths.items():
            side = monster.controller
            self.best_attack[side] = max(self.best_attack[side], figures[0])
            self._easiest[side] = min(self._easiest[side], figures[monster.defending])
        self._chained = [link.card for link in table.chain]
        self._targeted = [card for link in table.chain for card in link.targets]
        self._rows: dict[Card, bytes] = {}

    def card_row(self, card: Card) -> bytes:
        """`CARD_COLUMNS`. A monster's ATK and DEF are compared with the other side's monsters."""
        if row := self._rows.get(card):
            return row
        facts, own, zone = card.facts, card.controller == self.player, card.zone
        if not (own or card.face_up or card.revealed):
            row = _HIDDEN + _NO_STRENGTH
        elif facts.category != "monster":
            row = _PRINTED[facts] + _NO_STRENGTH
        else:
            attack, defence = self.strengths.get(card) or (facts.attack, facts.defence)
            row = _PRINTED[facts] + self._compared(attack, defence, card)
        if own and zone is _HAND:
            row += _IN_OWN_HAND
        else:
            marks, fight = card.marks, self.table.attack
            state = (
                *(own, not own, zone is _HAND, zone is _MONSTER, zone in _BACK_ROW),
                *(not card.face_up, card.defending, card.revealed),
                *(marks.arrived, marks.attacked, marks.borrowed or marks.offered),
                *((fight.attacker is card, fight.target is card) if fight else (0, 0)),
                *(card in self._chained, card in self._targeted, card.turns_left),
            )
            row += bytes(state)
        self._rows[card] = row
        return row

    def option_row(self, option: Option) -> bytes:
        """`OPTION_COLUMNS`."""
        kind, place = option.kind, option.place
        if place is None or place.zone is Zone.DECK:
            return self._unplaced_row(option.card) + _NO_FIGHT + _KIND_SLOTS[kind]
        card = self.table.card_at(place)
        fight = self._fight(card, option) if kind in _ATTACKS else _NO_FIGHT
        return self.card_row(card) + fight + _KIND_SLOTS[kind]

    def _unplaced_row(self, facts: Facts | None) -> bytes:
        return self.card_row(Card(facts, self.player, self.player)) if facts else _NO_CARD

    def _compared(self, attack: int, defence: int, card: Card) -> bytes:
        # One in a Graveyard is of interest as the viewer's own, which it may become.
        rival = 1 - (card.controller if card.zone is _MONSTER else self.player)
        best = self.best_attack[rival]
        return bytes(
            (
                units(attack),
                units(defence),
                attack > best,
                attack > self._easiest[rival],
                defence >= best,
            )
        )

    def _fight(self, attacker: Card, option: Option) -> bytes:
        table = self.table
        target = table.card_at(option.target) if option.target else None
        if target and target not in self.strengths:
            return b"\1\1" + _NO_FIGHT[2:]
        attack, defence = self.strengths[target] if target else (0, 0)
        _, (taken, dealt), (is_destroyed, destroys) = clash(table, attacker, target)
        lethal = dealt >= table.sides[1 - self.player].life
        aim = (0, bool(target and target.defending), units(attack), units(defence))
        return bytes((*aim, destroys, is_destroyed, units(dealt), units(taken), lethal))


def history_row(happening: Happening, player: int) -> bytes:
    """`HISTORY_COLUMNS`, with 0 for the recency."""
    card, own = happening.card_for(player), happening.player == player
    amount = 0 if happening.deed is Deed.BEGAN else units(happening.amount)
    number, attack, defence = (card.number, card.attack, card.defence) if card else (0, 0, 0)
    row = bytes((number, 0, own, not own, units(attack), units(defence), amount))
    return row + _DEED_SLOTS[happening.deed]
