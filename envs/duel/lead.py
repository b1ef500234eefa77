"""A rough measure of who is ahead, for shaping rewards (Ng et al., 1999)."""

from math import tanh

from coachbox.envs.duel.effects.base import strength
from coachbox.envs.duel.rules.state import Side, Table

_CARD, _MONSTER = 500, 700
"""In life points: any card in the hand or the back row, and a monster besides its strength."""
_SCALE = 14_000
_GRAIN = 1024
"""Multiples of its inverse add up exactly, so a duel's shaped rewards sum to its result."""


def lead(table: Table, weight: float) -> float:
    """The first player's, from `-weight` to `weight`."""
    first, second = (_holdings(table, side) for side in table.sides)
    return round(_GRAIN * weight * tanh((first - second) / _SCALE)) / _GRAIN


def _holdings(table: Table, side: Side) -> int:
    points = side.life + _CARD * (len(side.hand) + len(side.back_row))
    for monster in side.monsters:
        attack, defence = strength(table, monster)
        points += _MONSTER + max(attack, defence * 2 // 3)
    return points
