"""A map from a run's steps to training time and to event numbers."""

from collections.abc import Iterable
from dataclasses import dataclass

_MAX_MARKS = 1024

Mark = tuple[int, float, int]
"""A step, the seconds of training until it, and the number of the event that reported it."""


@dataclass(frozen=True, slots=True)
class Timeline:
    """Every report of a short run, and every second, fourth, ... of a longer one."""

    marks: tuple[Mark, ...] = ()
    stride: int = 1
    passed_over: int = 0
    """Reports since the last mark."""

    def extended_by(self, reports: Iterable[tuple[Mark, int]]) -> "Timeline":
        """Add marks, each paired with the number of reports that it stands for."""
        marks, stride, passed_over = self.marks, self.stride, self.passed_over
        for mark, count in reports:
            if marks and mark[0] <= marks[-1][0]:
                continue
            passed_over += count
            if passed_over >= stride:
                marks, passed_over = (*marks, mark), 0
                if len(marks) > _MAX_MARKS:
                    marks, stride = marks[::2], 2 * max(stride, count)
        return Timeline(marks, stride, passed_over)

    def until(self, step: int) -> "Timeline":
        """Without the marks beyond `step`."""
        return Timeline(tuple(mark for mark in self.marks if mark[0] <= step), self.stride)

    def events_around(self, first_step: float, last_step: float) -> tuple[int, int | None]:
        """The numbers of two events between which these steps are reported. None is the end."""
        first = max((seq for step, _, seq in self.marks if step < first_step), default=0)
        return first, next((seq for step, _, seq in self.marks if step > last_step), None)
