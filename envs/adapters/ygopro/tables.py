"""ygoenv's bytes as tables in which a network can read each card and each option."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Dict
from numpy.typing import ArrayLike, NDArray

from coachbox.configs.schemas.envs.ygopro import YGOPro
from coachbox.envs.adapters.failures import UnsupportedError
from coachbox.envs.core.spec import Tables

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


_ZONE, _THEIRS, _POSITION, _QUESTION = 2, 4, 5, 3
_UNSEEN_ZONES, _FACE_DOWN, _PICKS = (
    np.isin(np.arange(256), values) for values in ((1, 2, 7), (2, 6, 7), (3, 4, 9, 12))
)
"""For each byte, whether it stands for such a zone, position or question."""
_MOST_CARDS = 80


class TableMap:
    """Converts ygoenv's observations. An option's row also holds the features of its card."""

    def __init__(self, config: YGOPro, passcodes: tuple[int, ...]) -> None:
        capacity = (len(passcodes) // _ROOM + 1) * _ROOM
        self.tables = Tables(("cards", "options", "history"), "options", passcodes, capacity)
        number = _Column(1, min(capacity, 2**16) - 1, wide=True)
        self._cards = _Reader((number._replace(at=0), *_CARD))
        self._options, self._history = _Reader((number, *_OPTION)), _Reader((number, *_PAST))
        self._state = _Reader(_GLOBAL)
        given: dict[str, Any] = config.env_kwargs
        cards = 2 * given.get("max_cards", _MOST_CARDS)
        shapes = {
            "cards_": (cards, 41),
            "global_": (23,),
            "actions_": (config.max_options, 12),
            "h_actions_": (config.n_history_actions, 14),
        }
        self.blank = {key: np.zeros(shape, np.uint8) for key, shape in shapes.items()}
        self.space = Dict(
            cards=_box(self._cards.high, cards),
            options=_box([*self._options.high, *self._cards.high[1:]], config.max_options),
            history=_box(self._history.high, config.n_history_actions),
            state=_box(self._state.high),
        )

    def observe(self, seen: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[np.uint16]]:
        """What the player to move may see, each table as [1, ...]."""
        for key, blank in self.blank.items():
            if key not in seen or seen[key].shape != blank.shape:
                raise UnsupportedError(
                    f"should observe {key} as {blank.shape}. This ygoenv is another version."
                )
        table, options, history = (seen[key].copy() for key in ("cards_", "actions_", "h_actions_"))
        # Not by ygoenv's `mask_`, which has the wrong player's cards revealed after a look.
        unseen = _UNSEEN_ZONES[table[:, _ZONE]] & (table[:, _THEIRS] > 0)
        hidden = unseen | _FACE_DOWN[table[:, _POSITION]] & (table[:, _THEIRS] > 0)
        table[hidden, :_ZONE] = table[hidden, _POSITION + 1 :] = table[unseen, _POSITION] = 0
        row = options[:, 0].astype(np.intp) - 1  # -1 for no card.
        options[(row >= 0) & hidden[row], 1:3] = 0
        history[_PICKS[history[:, _QUESTION]], 1:3] = 0  # It names even a hidden pick.
        cards = self._cards(table)
        about = cards[row, 1:] * (row >= 0)[:, None]
        return {
            "cards": cards[None],
            "history": self._history(history)[None],
            "options": np.concatenate([self._options(options), about], axis=-1)[None],
            "state": self._state(seen["global_"])[None],
        }


class _Reader:
    """Reads all of a table's columns at once."""

    def __init__(self, columns: Sequence[_Column]) -> None:
        outputs = [
            (one.at, one.at + one.wide, 256 * one.wide, value, 1 if value else one.high)
            for one in columns
            for value in (range(1, one.high + 1) if one.one_hot else [0])
        ]
        self._upper, self._lower, self._scale, self._value, self.high = np.array(
            outputs, np.uint16
        ).T

    def __call__(self, table: NDArray[np.uint8]) -> NDArray[np.uint16]:
        values = table[..., self._upper] * self._scale + table[..., self._lower]
        return np.asarray(np.where(self._value, values == self._value, values.clip(max=self.high)))


def _box(high: ArrayLike, *rows: int) -> Box:
    return Box(0, np.tile(np.array(high, np.uint16), (*rows, 1)), dtype=np.uint16)
