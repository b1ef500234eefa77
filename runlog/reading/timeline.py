"""A map from a run's steps to training time and to event numbers."""

from collections.abc import Iterable
from dataclasses import dataclass

_MAX_POINTS = 1024

TimePoint = tuple[int, float, int]
"""A step, the seconds of training until it, and the number of the event that reported it."""


@dataclass(frozen=True, slots=True)
class Timeline:
    """Every report of a short run, and every second, fourth, ... of a longer one."""

    points: tuple[TimePoint, ...] = ()
    stride: int = 1
    passed_over: int = 0
    """Reports since the last point."""

    def extended_by(self, reports: Iterable[tuple[TimePoint, int]]) -> "Timeline":
        """Add points, each paired with the number of reports that it stands for."""
        points, stride, passed_over = self.points, self.stride, self.passed_over
        for point, count in reports:
            if points and point[0] <= points[-1][0]:
                continue
            passed_over += count
            if passed_over >= stride:
                points, passed_over = (*points, point), 0
                if len(points) > _MAX_POINTS:
                    points, stride = points[::2], 2 * max(stride, count)
        return Timeline(points, stride, passed_over)

    def until(self, step: int) -> "Timeline":
        """Without the points beyond `step`."""
        return Timeline(tuple(point for point in self.points if point[0] <= step), self.stride)
