"""Telling what was measured on a part of a data set. A missing grade is NaN."""

import math
from collections.abc import Sequence
from typing import Literal

from coachbox.runlog.intervals import mean_and_std, sign_test
from coachbox.runlog.records.events import Evaluated
from coachbox.trainers.evaluation import grades

Role = Literal["baseline", "periodic", "final"]


def evaluated(
    role: Role,
    step: int,
    scores: Sequence[float],
    unit: str = "example",
    part: str = "the test part",
    start: Sequence[float] | None = None,
) -> Evaluated:
    """The event that reports these scores, with a verdict if the start's are given."""
    mean, std = mean_and_std(grades.filled(scores))
    return Evaluated(
        role=role,
        step=step,
        score=mean,
        std=std,
        interval=grades.interval_of(scores),
        verdict=None if start is None else grades.outcome(start, scores),
        count=len(scores),
        unscored=sum(map(math.isnan, scores)),
        backend=part,
        unit=unit,
    )


def against_the_start(who: str, start: Sequence[float], scores: Sequence[float]) -> str:
    """The counts behind the verdict, in a sentence."""
    pairs = zip(start, scores, strict=True)
    gains = [after - before for before, after in pairs if not math.isnan(after - before)]
    better, worse = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
    chance = "within" if grades.outcome(start, scores) == "within noise" else "beyond"
    missing = len(scores) - len(gains)
    test = f"{missing} lack a grade" if missing else f"p = {sign_test(gains):.2g}"
    return (
        f"Against the start, {who} is better on {better} and worse on {worse} of {len(scores)} "
        f"held-out queries. That is {chance} chance (sign test, {test})."
    )
