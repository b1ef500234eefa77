"""The history of one metric, in bounded memory."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass

MAX_POINTS = 1024

Report = tuple[int, float, int]
"""A step, a value, and how many reports it stands for: 1, unless it is from a sample."""


@dataclass(frozen=True, slots=True)
class Series:
    """Points that always span the whole run. Past `MAX_POINTS`, neighbours are averaged.

    The last point is kept apart, so that most reports of a long run copy nothing.
    """

    earlier_steps: tuple[int, ...] = ()
    earlier_values: tuple[float, ...] = ()
    last_step: int = 0
    last_value: float = 0.0
    latest: float = 0.0
    """The last value as it was reported, not averaged."""
    stride: int = 1
    """Reports behind each point."""
    filled: int = 0
    """Reports behind the last point so far."""

    @property
    def steps(self) -> tuple[int, ...]:
        """Of each point, the step of its last report."""
        return (*self.earlier_steps, self.last_step) if self.filled else ()

    @property
    def values(self) -> tuple[float, ...]:
        return (*self.earlier_values, self.last_value) if self.filled else ()

    def extended_by(self, reports: Iterable[Report]) -> "Series":
        """With more steps and their values. A step that is reported again replaces its point."""
        steps, values = self.earlier_steps, self.earlier_values
        last, mean, latest = self.last_step, self.last_value, self.latest
        stride, filled = self.stride, self.filled
        for step, value, count in reports:
            if not filled:
                mean, filled = value, count
            elif step < last:
                steps, values = _with_late_report(steps, values, step, value)
                continue
            elif step == last:
                mean = value
            elif filled < stride:
                filled += count
                mean += (value / filled - mean / filled) * count  # Dividing first can't overflow.
            else:
                steps, values, mean, filled = (*steps, last), (*values, mean), value, count
                if len(steps) >= MAX_POINTS:
                    pairs = zip(values[::2], values[1::2], strict=True)
                    steps, values = steps[1::2], tuple(a / 2 + b / 2 for a, b in pairs)
                    stride = 2 * max(stride, count)
            last, latest = step, value
        return Series(steps, values, last, mean, latest, stride, filled)

    def until(self, step: int) -> "Series":
        """Without the points beyond `step`."""
        if self.last_step <= step:
            return self
        steps, values = self.earlier_steps, self.earlier_values
        last = bisect_right(steps, step) - 1
        if last < 0:
            return Series()
        value, stride = values[last], self.stride
        return Series(steps[:last], values[:last], steps[last], value, value, stride, stride)


def _with_late_report(
    steps: tuple[int, ...], values: tuple[float, ...], step: int, value: float
) -> tuple[tuple[int, ...], tuple[float, ...]]:
    """With a late report, unless it is for a new step and there is no room."""
    before, after = bisect_left(steps, step), bisect_right(steps, step)
    if before == after and len(steps) + 1 >= MAX_POINTS:
        return steps, values
    return (*steps[:before], step, *steps[after:]), (*values[:before], value, *values[after:])
