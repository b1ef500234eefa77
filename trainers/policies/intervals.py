"""95% confidence intervals."""

import math
from collections.abc import Sequence

import numpy as np

Interval = tuple[float, float]

_Z = 1.959964


def rate_interval(hits: int, count: int) -> Interval:
    """Wilson's score interval, which stays honest at rates near 0 and 1."""
    centre = hits + _Z**2 / 2
    reach = _Z * math.sqrt(hits * (count - hits) / count + _Z**2 / 4)
    low, high = ((centre + side * reach) / (count + _Z**2) for side in (-1, 1))
    return low if hits else 0.0, high if hits < count else 1.0


def mean_interval(values: Sequence[float]) -> Interval | None:
    """Student's interval. One value has none."""
    from scipy.special import stdtrit

    if (count := len(values)) < 2:
        return None
    reach = stdtrit(count - 1, 0.975) * np.std(values, ddof=1) / math.sqrt(count)
    return float(np.mean(values) - reach), float(np.mean(values) + reach)
