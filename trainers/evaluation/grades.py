"""Statistics of scores from 0 to 1, of which the metric may have failed to give some.

A missing grade is NaN. It is never left out, since a judge that fails on bad responses would then
flatter them. It counts as whatever is least in favour of the claim that is being made.
"""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean

from coachbox.runlog.intervals import Interval, Outcome, grade_interval, mean_and_std, sign_test


def filled(grades: Iterable[float], missing: float = 0.0) -> list[float]:
    """The grades, with a value for each that is missing."""
    return [missing if math.isnan(grade) else float(grade) for grade in grades]


def interval_of(grades: Sequence[float]) -> Interval | None:
    """The 95% interval of the mean, whatever the missing grades would have been."""
    low, high = (grade_interval(*mean_and_std(filled(grades, x)), len(grades)) for x in (0, 1))
    return low and high and (low[0], high[1])


def least_gains(before: Iterable[float], after: Iterable[float]) -> list[float]:
    """Each example's gain, if a missing grade went against the change. Two missing are a tie."""
    return [
        0.0 if math.isnan(old) and math.isnan(new) else filled([new])[0] - filled([old], 1)[0]
        for old, new in zip(before, after, strict=True)
    ]


def outcome(before: Sequence[float], after: Sequence[float]) -> Outcome:
    """The verdict on `after`, by a sign test that the mean must agree with."""

    def is_gain(gains: list[float]) -> bool:
        lead = sum(math.copysign(1, gain) for gain in gains if gain)
        return lead > 0 and fmean(gains) > 0 and sign_test(gains) < 0.05

    if is_gain(least_gains(before, after)):
        return "better"
    return "worse" if is_gain(least_gains(after, before)) else "within noise"
