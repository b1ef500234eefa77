"""Telling what was measured on a part of a data set."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from coachbox.runlog.events import Evaluated

Role = Literal["baseline", "periodic", "final"]


def evaluated(
    role: Role,
    step: int,
    scores: Sequence[float],
    unit: str = "example",
    part: str = "the test part",
) -> Evaluated:
    """The event that reports these scores."""
    mean, std = float(np.mean(scores)), float(np.std(scores))
    return Evaluated(
        role=role, step=step, score=mean, std=std, count=len(scores), backend=part, unit=unit
    )


def against_the_start(who: str, gains: Sequence[float]) -> str:
    """By an exact sign test, which holds for a handful of queries as for a thousand."""
    better, worse = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
    decided = better + worse
    tail = sum(math.comb(decided, count) for count in range(min(better, worse) + 1))
    chance = min(1.0, 2 * tail / 2**decided)
    return (
        f"Against the start, {who} is better on {better} and worse on {worse} of "
        f"{len(gains)} held-out queries. That is {'beyond' if chance < 0.05 else 'within'} "
        f"chance (sign test, p = {chance:.2g})."
    )
