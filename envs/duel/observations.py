"""What a player is shown: cards, piles, the state of play, recent happenings and the options."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict
from numpy.typing import NDArray

from coachbox.configs.duel.cards import POOL
from coachbox.envs.duel import features
from coachbox.envs.duel.battle import can_attack, clash
from coachbox.envs.duel.features import MOST_STRENGTH, Columns, Viewpoint, flags, units
from coachbox.envs.duel.options import Decision, Option
from coachbox.envs.duel.state import Phase, Table
from coachbox.envs.spec import Tables

_HAND_ROWS = 8
"""A larger hand is rare, and is whole among the piles."""
_CARD_ROWS = 22 + _HAND_ROWS
_NUMBERS = len(POOL) + 1
_MOST_COPIES = 3

PILES = (
    "own_hand",
    "own_deck",
    "own_graveyard",
    "own_banished",
    "their_known_hand",
    "their_known_deck",
    "their_graveyard",
    "their_banished",
    "asking",
    "last_link",
)
_SIDE_COLUMNS = (
    {"life": 120, "last_life": 40, "deck": 60, "last_cards": 5, "hand": 10}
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
    | {phase.name.lower(): 1 for phase in Phase}
)
TABLES = Tables(
    rows=("cards", "history", "options"),
    options="options",
    passcodes=tuple(facts.passcode for facts in POOL),
    capacity=256,
    piles=("piles",),
)

_PHASES = {phase: bytes(phase is one for one in Phase) for phase in Phase}
_NO_ATTACK = bytes(9)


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
        self._shapes: dict[str, Any] = {key: (1, *self.space[key].shape) for key in self.space}  # type: ignore[misc]
        self._sizes = {key: int(np.prod(shape)) for key, shape in self._shapes.items()}
        self._recency = bytes(max(0, 16 - age) for age in range(history_length))
        self._table: Table | None = None
        self._history: tuple[list[bytes], list[bytes]] = ([], [])

    def observe(
        self, table: Table, player: int, asked: Decision | None, page: Sequence[Option | None]
    ) -> dict[str, NDArray[np.uint8]]:
        """Arrays of [1, ...]. On the page of options, None stands for the way to the next page."""
        view = Viewpoint(table, player)
        own, other = table.sides[player], table.sides[1 - player]
        cards = view.monsters[player] + view.monsters[1 - player] + own.back_row + other.back_row
        parts = {
            "cards": b"".join(map(view.card_row, cards + own.hand[:_HAND_ROWS])),
            "history": self._recent(table, player),
            "options": b"".join(
                [view.option_row(one) if one else features.MORE_OPTIONS_ROW for one in page]
            ),
            "piles": _piles(table, player, asked),
            "state": _side(view, player) + _side(view, 1 - player) + _state_of_play(view),
        }
        return {
            key: np.ndarray(
                self._shapes[key], np.uint8, bytearray(part.ljust(self._sizes[key], b"\0"))
            )
            for key, part in parts.items()
        }

    def _recent(self, table: Table, player: int) -> bytearray:
        """The latest first."""
        if table is not self._table:
            self._table, self._history = table, ([], [])
        rows = self._history[player]
        rows += [features.history_row(one, player) for one in table.history[len(rows) :]]
        latest = rows[: -len(self._recency) - 1 : -1]
        recent = bytearray().join(latest)
        recent[1 :: len(features.HISTORY_COLUMNS)] = self._recency[: len(latest)]
        return recent


def _box(columns: Columns, *rows: int) -> Box:
    high = np.broadcast_to(np.array(list(columns.values()), np.uint8), (*rows, len(columns)))
    return Box(np.zeros_like(high), high.copy(), dtype=np.uint8)


def _piles(table: Table, player: int, asked: Decision | None) -> bytearray:
    """Counts say nothing of order, so a player may have those of their own deck."""
    own, other = table.sides[player], table.sides[1 - player]
    counts = bytearray(len(PILES) * _NUMBERS)
    known_deck = other.deck[len(other.deck) - other.peeked :]
    piles = (own.hand, own.deck, own.graveyard, own.banished, (), known_deck)
    for row, pile in enumerate((*piles, other.graveyard, other.banished)):
        start = row * _NUMBERS
        for card in pile:
            counts[start + card.facts.number] += 1
    for facts in other.shown:
        counts[4 * _NUMBERS + facts.number] += 1
    if asked and asked.source:
        counts[8 * _NUMBERS + asked.source.number] = 1
    if table.chain:
        counts[9 * _NUMBERS + table.chain[-1].card.facts.number] = 1
    return counts


def _side(view: Viewpoint, player: int) -> bytes:
    table, monsters = view.table, view.monsters[player]
    side = table.sides[player]
    back_row, face_down, ready, worth = side.back_row, 0, 0, 0
    for monster in monsters:
        face_down += not monster.face_up
        if figures := view.strengths.get(monster):
            worth += max(figures)
            ready += figures[0] if can_attack(table, monster) else 0
    return bytes(
        (
            *(min(side.life // 100, 120), min(side.life // 50, 40)),
            *(min(len(side.deck), 60), min(len(side.deck), 5), min(len(side.hand), 10)),
            *(len(monsters), face_down, len(back_row), sum([not c.face_up for c in back_row])),
            *(units(view.best_attack[player]), min(ready // 50, 160), min(worth // 50, 200)),
            side.turn.shielded,
        )
    )


def _state_of_play(view: Viewpoint) -> bytes:
    table, player = view.table, view.player
    own_turn, turn = player == table.turn_player, table.sides[player].turn
    state = (
        min(table.turn, 40),
        min(len(table.chain), 4),
        (turn.summon_limit - turn.summons_made) * own_turn,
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
    result, defends = clash(table, attack.attacker, attack.target), view.player != table.turn_player
    lead = -result.margin if defends else result.margin
    standing = (lead == 0, lead > 0, lead < 0, abs(lead) == 500, abs(lead) < 500)
    return known + bytes((*standing, units(result.damage[defends])))
