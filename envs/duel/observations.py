"""A player's observation: cards, piles, the state of play, recent events and the options."""

from collections.abc import Sequence
from itertools import accumulate
from math import prod

import numpy as np
from gymnasium.spaces import Box, Dict
from numpy.typing import NDArray

from coachbox.envs.core.spec import Tables
from coachbox.envs.duel import features
from coachbox.envs.duel.cards.pool import POOL, CardFacts
from coachbox.envs.duel.features import MOST_STRENGTH, STRENGTH_UNIT, Viewpoint, flags, units
from coachbox.envs.duel.rules.battle import battle_result, can_attack
from coachbox.envs.duel.rules.options import Decision, Option
from coachbox.envs.duel.rules.state import Table, TurnPhase

_HAND_ROWS = 8
"""Cards of the hand that get a row. A larger hand is rare, and `piles` counts all of it."""
_CARD_ROWS = 22 + _HAND_ROWS
_NUMBERS = len(POOL) + 1
_MOST_COPIES = 3

PILES = (
    "own_deck",
    "own_hand",
    "own_graveyard",
    "own_banished",
    "their_graveyard",
    "their_banished",
    "their_known_hand",
    "their_known_deck",
    "asking",
    "last_link",
)
_SIDE_COLUMNS = (
    {"life": 120, "last_life": 20, "deck": 60, "last_cards": 5, "hand": 10}
    | {"monsters": 5, "face_down_monsters": 5, "back_row": 6, "set_cards": 6}
    | {"best_attack": MOST_STRENGTH, "ready_attack": 160, "worth": 200}
    | flags("shielded")
)
GLOBAL_COLUMNS = (
    {f"{side}_{name}": high for side in ("own", "their") for name, high in _SIDE_COLUMNS.items()}
    | {"turn": 40, "chain": 4, "summons_left": 2}
    | flags("own_turn may_battle last_will lost_a_monster gains_reversed their_link summoned")
    | flags("attacking declared direct tied ahead behind by_500 under_500")
    | {"damage_due": MOST_STRENGTH}
    | {phase.name.lower(): 1 for phase in TurnPhase}
)
TABLES = Tables(
    rows=("cards", "history", "options"),
    options="options",
    passcodes=tuple(facts.passcode for facts in POOL),
    capacity=256,
    piles=("piles",),
)

_PHASES = {phase: bytes(phase is one for one in TurnPhase) for phase in TurnPhase}
_NO_ATTACK, _EMPTY_PILE = bytes(9), bytes(_NUMBERS)
_BYTE = np.dtype(np.uint8)


class Observer:
    """Makes the observations of one duel after another."""

    def __init__(self, max_options: int, history_length: int) -> None:
        self.space = Dict(
            cards=_box(features.CARD_COLUMNS, _CARD_ROWS),
            history=_box(features.HISTORY_COLUMNS, history_length),
            options=_box(features.OPTION_COLUMNS, max_options),
            piles=Box(0, _MOST_COPIES, (len(PILES), _NUMBERS), np.uint8),
            state=_box(GLOBAL_COLUMNS),
        )
        self._shapes = [(key, (1, *(box.shape or ()))) for key, box in self.space.items()]
        self._starts = [0, *accumulate(prod(shape) for _, shape in self._shapes)]
        self._recency = bytes(max(0, 16 - age) for age in range(history_length))
        self._table: Table | None = None
        self._history: tuple[list[bytes], list[bytes]] = ([], [])

    def observe(
        self, table: Table, player: int, asked: Decision | None, page: Sequence[Option | None]
    ) -> dict[str, NDArray[np.uint8]]:
        """Arrays of [1, ...]. On the page of options, None stands for the way to the next page."""
        view = Viewpoint(table, player)
        parts = (
            view.card_rows(_HAND_ROWS),
            self._recent(table, player),
            b"".join(map(view.option_row, page)),
            _piles(table, player, asked),
            _side(view, player) + _side(view, 1 - player) + _state_of_play(view),
        )
        whole, seen = bytearray(self._starts[-1]), {}
        for (key, shape), start, part in zip(self._shapes, self._starts, parts, strict=False):
            whole[start : start + len(part)] = part
            seen[key] = np.ndarray(shape, _BYTE, whole, start)
        return seen

    def _recent(self, table: Table, player: int) -> bytearray:
        """The rows of the recent history, the latest first."""
        if table is not self._table:
            self._table, self._history = table, ([], [])
        rows = self._history[player]
        rows += [features.history_row(one, player) for one in table.history[len(rows) :]]
        latest = rows[: -len(self._recency) - 1 : -1]
        recent = bytearray().join(latest)
        recent[1 :: len(features.HISTORY_COLUMNS)] = self._recency[: len(latest)]
        return recent


def _box(columns: features.Columns, *rows: int) -> Box:
    high = np.broadcast_to(np.array(list(columns.values()), np.uint8), (*rows, len(columns)))
    return Box(np.zeros_like(high), high.copy(), dtype=np.uint8)


def _piles(table: Table, player: int, asked: Decision | None) -> bytes:
    """The counts of `PILES`. They reveal no order, so a player may see those of their own deck."""
    own, other = table.sides[player], table.sides[1 - player]
    _, _, their_graveyard, their_banished = other.copies.values()
    known_deck = [card.facts for card in other.deck[-other.peeked :]] if other.peeked else ()
    return b"".join(
        (
            *own.copies.values(),
            their_graveyard,
            their_banished,
            _counted(other.shown),
            _counted(known_deck),
            _counted([asked.source] if asked and asked.source else ()),
            _counted([table.chain[-1].card.facts] if table.chain else ()),
        )
    )


def _counted(cards: Sequence[CardFacts]) -> bytes | bytearray:
    if not cards:
        return _EMPTY_PILE
    counts = bytearray(_NUMBERS)
    for facts in cards:
        counts[facts.number] += 1
    return counts


def _side(view: Viewpoint, player: int) -> bytes:
    table, side = view.table, view.table.sides[player]
    face_down = set_cards = ready = worth = 0
    for monster in side.monsters:
        face_down += not monster.face_up
        if figures := view.strengths.get(monster):
            attack, defence = figures
            worth += attack if attack > defence else defence
            ready += attack if can_attack(table, monster) else 0
    for card in side.back_row:
        set_cards += not card.face_up
    life, deck, hand = side.life // 100, len(side.deck), len(side.hand)
    ready, worth = ready // STRENGTH_UNIT, worth // STRENGTH_UNIT
    return bytes(
        (
            life if life < 120 else 120,
            life if life < 20 else 20,
            deck,
            deck if deck < 5 else 5,
            hand if hand < 10 else 10,
            len(side.monsters),
            face_down,
            len(side.back_row),
            set_cards,
            units(view.extremes[player][0]),
            ready if ready < 160 else 160,
            worth if worth < 200 else 200,
            side.turn.shielded,
        )
    )


def _state_of_play(view: Viewpoint) -> bytes:
    table, player = view.table, view.player
    own_turn, turn = player == table.turn_player, table.sides[player].turn
    state = (
        min(table.turn, 40),
        min(len(table.chain), 4),
        turn.summon_limit - turn.summons_made if own_turn else 0,
        *(own_turn, turn.may_battle and own_turn, turn.last_wills > 0, turn.lost_a_monster),
        table.gains_reversed,
        bool(table.chain) and table.chain[-1].player != player,
        table.summoned is not None,
    )
    return bytes(state) + _attack(view) + _PHASES[table.phase]


def _attack(view: Viewpoint) -> bytes:
    """How the battle under way stands for the viewer, if both its monsters are in sight."""
    table, attack = view.table, view.table.attack
    if attack is None:
        return _NO_ATTACK
    known = bytes((1, attack.just_declared, attack.target is None))
    if any(one and one not in view.strengths for one in (attack.attacker, attack.target)):
        return known + _NO_ATTACK[3:]
    result = battle_result(table, attack.attacker, attack.target)
    defends = view.player != table.turn_player
    lead = -result.margin if defends else result.margin
    standing = (lead == 0, lead > 0, lead < 0, abs(lead) == 500, abs(lead) < 500)
    return known + bytes((*standing, units(result.damage[defends])))
