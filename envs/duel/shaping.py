"""A rough measure of who is ahead, for shaping rewards (Ng et al., 1999)."""

from math import tanh

from coachbox.envs.duel.effects.base import strength
from coachbox.envs.duel.rules.state import Side, Table

_CARD, _MONSTER = 500, 700
"""In life points, the worth of a card in the hand or back row, and of a monster before its ATK."""
_SCALE = 14_000
_GRAIN = 1024
"""Leads are multiples of 1 / `_GRAIN`, which add up exactly, so shaped rewards sum to the
result."""


def lead(table: Table, weight: float) -> float:
    """How far the first player is ahead, from `-weight` to `weight`."""
    first, second = (_material(table, side) for side in table.sides)
    return round(_GRAIN * weight * tanh((first - second) / _SCALE)) / _GRAIN


def _material(table: Table, side: Side) -> int:
    points = side.life + _CARD * (len(side.hand) + len(side.back_row))
    for monster in side.monsters:
        attack, defence = strength(table, monster)
        points += _MONSTER + max(attack, defence * 2 // 3)
    return points
