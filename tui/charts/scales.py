"""Where an axis starts and ends, and what is written along it.

Matplotlib's tick locators would do, but importing it takes longer than the first frame.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from coachbox.runlog.reading.formatting import short_duration

Tick = tuple[float, str]

_FEWEST_STEPS = 8
_SAME = 1e-11
"""Values closer than this share of their size are one value: the rest is rounding."""
_TINY = 1e-300
_ROUND_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200)
_DAY = 86400


class Scale(NamedTuple):
    low: float
    high: float
    ticks: Sequence[Tick]


def figure(value: float, digits: int = 4) -> str:
    """A number of any size, briefly: 0.0123, 1.5M, 3e-7, 1e300."""
    value = float(f"{value:.{digits}g}") if abs(value) < 1e15 else value
    for size, unit in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < 1e15:
            return f"{value / size:.{max(3, digits)}g}{unit}"
    return f"{value + 0.0:.{max(3, digits)}g}".replace("e-0", "e-").replace("e+", "e")


def clock_words(seconds: float, decimals: int = 0) -> str:
    """A time to the second or finer: 4.5s, 3m05s, 26h10m00s."""
    minutes, seconds = divmod(round(seconds, decimals), 60)
    if not minutes:
        return f"{seconds:.{decimals}f}s"
    hours, minutes = divmod(int(minutes), 60)
    start = f"{hours}h{minutes:02}m" if hours else f"{minutes}m"
    return f"{start}{seconds:0{decimals + 3 if decimals else 2}.{decimals}f}s"


def axis_end(step: int, total: int | None) -> int:
    """The end of the x axis: the run's length, halved for as long as `step` still fits."""
    end = max(total or math.ceil(room_to_grow(step)), step, 1)
    while end >= 2 * max(step, _FEWEST_STEPS):
        end = -(-end // 2)
    return end


def room_to_grow(end: float) -> float:
    """Round `end` up, so that a live chart's axis seldom changes and is seldom sent."""
    if end <= 0:
        return 0
    unit = 10.0 ** math.floor(math.log10(end))
    return next(unit * n for n in (1, 1.5, 2, 3, 4, 6, 8, 10, 15) if unit * n >= end)


def step_ticks(low: float, high: float, most: int) -> list[Tick]:
    return _labelled(low, high, max(1, _round_step(low, high, most)))


def time_ticks(low: float, high: float, most: int) -> list[Tick]:
    step = _round_step(low, high, most)
    if step > 1:
        days = _DAY * max(1, _round_step(low / _DAY, high / _DAY, most))
        step = next((s for s in _ROUND_SECONDS if _count(low, high, s) <= most), days)
    ticks = _multiples(low, high, step)
    labels = [short_duration(tick).removesuffix("00s").removesuffix("00m") for tick in ticks]
    if step < (1 if high < 3600 else 60 if high < _DAY else 3600):
        decimals = max(0, -math.floor(math.log10(step)))
        labels = [clock_words(tick, decimals) for tick in ticks]
    return list(zip(ticks, labels, strict=True))


def linear_scale(low: float, high: float, most: int) -> Scale:
    """A y axis for values from `low` to `high`. It crosses zero only if they do."""
    size = max(abs(low), abs(high))
    if size < _TINY:
        return Scale(0, 1, [(0, "0")])
    if high - low <= max(_SAME * size, _TINY):
        return Scale(low - size / 2, high + size / 2, [(low, figure(low))])
    step = _round_step(low, high, most)
    # Ends that move in jumps let a live chart keep most of its rows.
    jump = step / 4 if _count(low, high, step) >= 2 else step / 2
    low, high = jump * math.floor(low / jump), jump * math.ceil(high / jump)
    ticks = _labelled(low, high, step)
    return Scale(low, high, ticks if len(ticks) >= 2 else _labelled(low, high, jump))


def log_scale(low: float, high: float, most: int) -> Scale:
    """A logarithmic y axis. `low`, `high` and the ticks' places are all logarithms."""
    if high - low <= 100 * _SAME:
        return Scale(low - 1, high + 1, [(low, figure(10**low))])
    if high - low < 1 and 10**low > _TINY / _SAME:
        plain = linear_scale(10**low, 10**high, most)
        ticks = [(math.log10(tick), label) for tick, label in plain.ticks if tick > 0]
        return Scale(min(low, ticks[0][0]), max(high, ticks[-1][0]), ticks)
    low, high = math.floor(4 * low) / 4, math.ceil(4 * high) / 4
    places = _multiples(low, high, max(1, _round_step(low, high, most)))
    if len(places) < max(2, most // 2):
        decades = range(math.floor(low), math.ceil(high))
        thirds = [at for n in decades for at in (n, n + math.log10(3)) if low <= at <= high]
        places = thirds if high - low < 3 else _multiples(low, high, math.floor((high - low) / 2))
    return Scale(low, high, [(place, figure(10**place, 1)) for place in places])


def _round_step(low: float, high: float, most: int) -> float:
    unit = 10.0 ** math.floor(math.log10((high - low) / most))
    steps = [unit * factor for factor in (1, 2, 5, 10, 20)]
    return next((step for step in steps if _count(low, high, step) <= most), steps[-1])


def _count(low: float, high: float, step: float) -> int:
    return len(_factors(low, high, step))


def _factors(low: float, high: float, step: float) -> range:
    return range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)


def _multiples(low: float, high: float, step: float) -> list[float]:
    return [factor * step for factor in _factors(low, high, step)]


def _labelled(low: float, high: float, step: float) -> list[Tick]:
    """Ticks at the multiples of `step`, with enough digits to tell them apart."""
    size = max(abs(low), abs(high))
    digits = math.floor(math.log10(size)) - math.floor(math.log10(step)) + 2
    return [(tick, figure(tick, min(15, max(3, digits)))) for tick in _multiples(low, high, step)]
