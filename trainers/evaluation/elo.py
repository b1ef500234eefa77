"""Elo ratings from games between pairs, by Bradley and Terry's model."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from coachbox.runlog.intervals import Interval

_POINTS = 400 / math.log(10)
_Z = 1.96
_ITERATIONS = 100


class Pairing(NamedTuple):
    """How one player did against another."""

    score: float
    """The first one's share of the points."""
    games: float
    """How many independent games that rests on."""


class Rating(NamedTuple):
    elo: float
    interval: Interval


def expected_score(lead: float) -> float:
    """The share of the points that goes to a player who is so many Elo ahead."""
    return 1 / (1 + math.exp(-lead / _POINTS))


def ratings(
    pairings: Mapping[tuple[str, str], Pairing], anchor: str | None = None
) -> dict[str, Rating]:
    """The likeliest ratings with 95% intervals, counted from the anchor's or else from their mean.

    Each pair is given one more game, a draw, or a player who won them all would rate infinitely.
    """
    names = [*dict.fromkeys(name for pair in pairings for name in pair)]
    sides = np.array([[(one == a) - (one == b) for one in names] for a, b in pairings], float)
    scores, games = np.array([*pairings.values()]).T
    points, games = scores * games + 0.5, games + 1
    strengths = np.zeros(len(names))
    for _ in range(_ITERATIONS):  # Newton's method
        expected = 1 / (1 + np.exp(-sides @ strengths))
        information = sides.T * (games * expected * (1 - expected)) @ sides
        covariance = np.linalg.pinv(information, rcond=1e-10, hermitian=True)
        step = covariance @ sides.T @ (points - games * expected)
        strengths += step / max(1, abs(step).max())
        if abs(step).max() < 1e-9:
            break
    leads = np.eye(len(names))
    leads = leads - (leads.mean(axis=0) if anchor is None else leads[names.index(anchor)])
    elos = _POINTS * leads @ strengths
    reaches = _POINTS * _Z * np.sqrt(np.diag(leads @ covariance @ leads.T))
    return {
        name: Rating(elo, (elo - reach, elo + reach))
        for name, elo, reach in zip(names, elos.tolist(), reaches.tolist(), strict=True)
    }
