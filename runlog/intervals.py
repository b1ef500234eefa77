"""How sure a measurement is: 95% confidence intervals, and verdicts on paired results."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean
from typing import Literal

Interval = tuple[float, float]
Outcome = Literal["better", "worse", "within noise"]

_Z = NormalDist().inv_cdf(0.975)
_IMAGINED_GROUPS = 4


def rate_interval(hits: float, count: float) -> Interval:
    """Wilson's score interval, which stays valid at rates near 0 and 1.

    SciPy's takes only whole `hits`, and `scipy.stats` is too slow for a viewer to import.
    """
    centre = hits + _Z**2 / 2
    reach = _Z * math.sqrt(hits * (count - hits) / count + _Z**2 / 4)
    low, high = ((centre + side * reach) / (count + _Z**2) for side in (-1, 1))
    return low if hits else 0.0, high if hits < count else 1.0


def effective_count(groups: Sequence[Sequence[float]]) -> float:
    """How many independent trials these groups of related trials are as good as (Kish, 1965).

    A trial scores from 0 to 1. A few imagined groups of unrelated trials are added, as a small
    sample may agree by luck.
    """
    count = sum(map(len, groups))
    rate = sum(map(sum, groups)) / count
    if not (variance := rate * (1 - rate)):
        return count
    spread = sum((sum(group) - rate * len(group)) ** 2 for group in groups) / variance
    imagined = _IMAGINED_GROUPS * count / len(groups)
    return count * (count + imagined) / (spread + imagined)


def student_interval(mean: float, std: float, count: int) -> Interval | None:
    """Student's interval. `std` is the population deviation, without Bessel's correction."""
    if count < 2:
        return None
    from scipy.special import stdtrit  # It loads NumPy, which a viewer does without.

    reach = float(stdtrit(count - 1, 0.975)) * std / math.sqrt(count - 1)
    return mean - reach, mean + reach


def grade_interval(mean: float, std: float, count: int) -> Interval | None:
    """The interval of scores from 0 to 1: Wilson's if each is 0 or 1, and else Student's.

    Student's would call a few equal grades certain, so they get Wilson's too.
    """
    if count and 0 <= mean <= 1 and math.isclose(std * std, mean * (1 - mean), abs_tol=1e-9):
        return rate_interval(round(mean * count), count)
    if count > 1 and 0 <= mean <= 1 and std < 1e-9:
        return rate_interval(mean * count, count)
    interval = student_interval(mean, std, count)
    return interval and (max(0.0, interval[0]), min(1.0, interval[1]))


def mean_and_std(values: Sequence[float]) -> tuple[float, float]:
    mean = fmean(values)
    return mean, math.dist(values, [mean] * len(values)) / math.sqrt(len(values))


def mean_interval(values: Sequence[float]) -> Interval | None:
    """Student's interval. One value has none."""
    return student_interval(*mean_and_std(values), len(values)) if len(values) > 1 else None


def outcome_of(gain: Interval | None) -> Outcome:
    """The verdict on a difference, from its interval."""
    low, high = gain or (0, 0)
    return "better" if low > 0 else "worse" if high < 0 else "within noise"
