"""ygoenv's bytes as tables in which a network can read each card and each option."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Dict
from numpy.typing import NDArray

from coachbox.envs.adapters.failures import UnsupportedError
from coachbox.envs.core.spec import Tables

_WIDTHS = {"cards_": 41, "global_": 23, "actions_": 12, "h_actions_": 14}
_ROOM = 1024
"""Capacity is a multiple of this, so a checkpoint still fits after a few cards are added."""


class _Column(NamedTuple):
    at: int
    high: int = 1
    wide: bool = False
    """Two bytes, the high one first."""
    one_hot: bool = False
    """A flag for each value from 1 to `high`."""


def _choice(at: int, count: int) -> _Column:
    return _Column(at, count, one_hot=True)


_CARD = (
    _choice(2, 7),  # location
    _Column(3, 8),  # place in it
    _Column(4),  # the opponent's
    _choice(5, 8),  # position
    _Column(6),  # Xyz material
    _choice(7, 7),  # attribute
    _Column(9, 13),  # level
    _Column(10, 15),  # counters
    _Column(11),  # negated
    _Column(12, 5000, wide=True),  # ATK
    _Column(14, 5000, wide=True),  # DEF
    *map(_Column, range(16, 41)),  # kinds of card
)
_OPTION = (
    _choice(3, 16),  # the question
    _choice(4, 9),  # the act
    _Column(5),  # ends a selection
    _choice(6, 15),  # which of the card's effects
    _Column(6, 255),  # from 16, one of the game's own prompts
    _choice(7, 3),  # the phase to go to
    _choice(8, 8),  # position
    _Column(9, 12),  # a declared number
    _choice(10, 30),  # zone
    _choice(11, 7),  # a declared attribute
)
_PAST = (*_OPTION, _Column(12, 16), _choice(13, 9))  # turns ago, and the phase
_GLOBAL = (
    _Column(0, 16_000, wide=True),  # own life points
    _Column(2, 16_000, wide=True),
    _Column(4, 16),  # turn
    _choice(5, 9),  # phase
    _Column(6),  # went first
    _Column(7),  # own turn
    # Cards in the deck, hand, monster and spell zones, Graveyard, banished and in the Extra Deck.
    *(_Column(8 + place, most) for place, most in enumerate((60, 10, 7, 8, 40, 20, 15) * 2)),
)


class TableMap:
    """Converts ygoenv's observations. An option's row also holds the features of its card."""

    def __init__(self, seen: Mapping[str, NDArray[Any]], passcodes: tuple[int, ...]) -> None:
        for key, width in _WIDTHS.items():
            if key not in seen or seen[key].shape[-1] != width:
                raise UnsupportedError(
                    f"should observe {key} with {width} columns. This ygoenv is another version."
                )
        capacity = (len(passcodes) // _ROOM + 1) * _ROOM
        self.tables = Tables(("cards", "options", "history"), "options", passcodes, capacity)
        number = min(capacity, 2**16) - 1
        self._cards = (_Column(0, number, wide=True), *_CARD)
        self._options = (_Column(1, number, wide=True), *_OPTION)
        self._history = (self._options[0], *_PAST)
        self.space = Dict(
            cards=_box(self._cards, seen["cards_"].shape[1]),
            options=_box(self._options + _CARD, seen["actions_"].shape[1]),
            history=_box(self._history, seen["h_actions_"].shape[1]),
            state=_box(_GLOBAL),
        )

    def batch(self, seen: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[np.uint16]]:
        """The tables of several environments, each as [env, ...]."""
        cards = _read(seen["cards_"], self._cards)
        row = seen["actions_"][..., :1].astype(np.intp)  # From 1, and 0 for no card.
        about = np.take_along_axis(cards[..., 1:], np.maximum(row - 1, 0), axis=1) * (row > 0)
        return {
            "cards": cards,
            "history": _read(seen["h_actions_"], self._history),
            "options": np.concatenate([_read(seen["actions_"], self._options), about], axis=-1),
            "state": _read(seen["global_"], _GLOBAL),
        }


def _box(columns: Sequence[_Column], *rows: int) -> Box:
    high = [top for one in columns for top in ([1] * one.high if one.one_hot else [one.high])]
    return Box(0, np.tile(np.array(high, np.uint16), (*rows, 1)), dtype=np.uint16)


def _read(table: NDArray[Any], columns: Sequence[_Column]) -> NDArray[np.uint16]:
    parts = []
    for column in columns:
        values = table[..., column.at, None].astype(np.uint16)
        if column.wide:
            values = values * 256 + table[..., column.at + 1, None]
        if column.one_hot:
            parts.append(values == np.arange(1, column.high + 1))
        else:
            parts.append(np.minimum(values, column.high))
    return np.concatenate(parts, axis=-1, dtype=np.uint16)
