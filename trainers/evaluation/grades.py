"""Statistics of scores from 0 to 1, of which the metric may have failed to give some.

A missing grade is NaN. It is never left out, since a judge that fails on bad responses would then
flatter them. It counts as whatever is least in favour of the claim that is being made.
"""

import math
from collections.abc import Iterable, Sequence

from coachbox.runlog.intervals import Interval, grade_interval, mean_and_std


def filled(grades: Iterable[float], missing: float = 0.0) -> list[float]:
    """Replace each missing grade with a number."""
    return [missing if math.isnan(grade) else float(grade) for grade in grades]


def interval_of(grades: Sequence[float]) -> Interval | None:
    """The 95% interval of the mean, whatever the missing grades would have been."""
    low, high = (grade_interval(*mean_and_std(filled(grades, x)), len(grades)) for x in (0, 1))
    return low and high and (low[0], high[1])
