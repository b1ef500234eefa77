"""The runs on the charts screen, each followed, and read more closely where it is zoomed into."""

import threading
import time
from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

from coachbox.runlog import Follower
from coachbox.runlog.reading.detail import events_around, read_detail
from coachbox.runlog.reading.series import Series
from coachbox.runlog.records.events import Acknowledged, Rewound
from coachbox.tui.charts.curves import Clock
from coachbox.tui.home.entry import config_of

LETTERS = "ABCDEFGH"
COLOURS = ("$primary", "$accent", "$success", "$error", "$foreground", "$warning", "$secondary")
MAX_EVENTS_TO_READ = 150_000
"""Reading more would take several seconds from a core that training may want."""
_EVENTS_AT_ONCE = 100
_YIELD_SECONDS = 0.0005
_REST = 5
"""A live stretch is read again after this many times the length of its last reading."""

Span = tuple[float, float]


class _Detail(NamedTuple):
    steps: Span
    last_step: int
    """The run's step when this was read."""
    series: dict[str, Series]


class ChartSource:
    """One run. `changed` is called, from another thread, when its detail has been read."""

    def __init__(self, follower: Follower, changed: Callable[[], object]) -> None:
        self.follower = follower
        self.config = self._read_config()
        self.clock = Clock.of(follower.view)
        self.reading: Span | None = None
        """The steps whose detail is being read."""
        self._changed = changed
        self._in_view: Span | None = None
        self._detail: _Detail | None = None
        self._rested_at = 0.0

    def catch_up(self) -> bool:
        """Read some new events, and say whether that was all of them."""
        events = list(islice(self.follower.new_events(), _EVENTS_AT_ONCE))
        if events:
            self.clock = Clock.of(self.follower.view)
        if any(isinstance(event, Rewound) for event in events):
            self._detail = self.reading = None
        if any(isinstance(event, Acknowledged) for event in events):  # A setting may have changed.
            self.config = self._read_config()
        return len(events) < _EVENTS_AT_ONCE

    def end(self, *, by_time: bool) -> float:
        """The x that the run has reached."""
        view = self.follower.view
        step = max([view.step, *(series.last_step for series in view.series.values())])
        return self.clock.seconds_at(step) if by_time else step

    def detail(self, name: str) -> Series | None:
        """A metric's stretch in view, if it has been read with less averaging than the whole."""
        if not (self._detail and self._in_view and _covers(self._detail.steps, self._in_view)):
            return None
        detail = self._detail.series.get(name)
        return detail if detail and detail.stride < self.follower.view.series[name].stride else None

    def look_at(self, window: Span | None, *, by_time: bool = False) -> None:
        """Start reading the detail of this stretch of the x axis, if it has more to show."""
        view = self.follower.view
        if window is None or all(series.stride == 1 for series in view.series.values()):
            self._in_view = self._detail = self.reading = None
            return
        low, high = map(self.clock.step_at, window) if by_time else window
        # A live run's newest steps are not read yet, and are no reason to drop the rest.
        read_until = self._detail.last_step if self._detail else view.step
        self._in_view = (low, min(high, max(low, read_until)))
        room = (high - low) / 2  # To pan into.
        wanted = (low - room, high + room)
        if (self.reading and _serves(self.reading, wanted)) or low > view.step:
            return
        if (detail := self._detail) and _serves(detail.steps, wanted):
            grown = detail.last_step < min(high, view.step)
            if not grown or time.monotonic() < self._rested_at:
                return
        if len(events_around(view, *wanted)) <= MAX_EVENTS_TO_READ:
            self.reading = wanted
            threading.Thread(target=self._read, args=(wanted,), daemon=True).start()

    def _read(self, steps: Span) -> None:
        def go_on() -> bool:
            time.sleep(_YIELD_SECONDS)  # Release the GIL, or the screen waits 5 ms for it.
            return self.reading is steps

        view, began = self.follower.view, time.monotonic()
        try:
            series = read_detail(self.follower.run.events, view, *steps, go_on)
        except OSError:  # The run has been removed. The screen goes on saying that it averages.
            series = {}
        if self.reading is steps:
            self._rested_at = time.monotonic() + _REST * (time.monotonic() - began)
            self._detail, self.reading = _Detail(steps, view.step, series), None
            self._changed()

    def _read_config(self) -> dict[str, Any]:
        run = self.follower.run
        return {"trainer": run.manifest.trainer, **config_of(run)}


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def _covers(outer: Span, inner: Span) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def _serves(have: Span, wanted: Span) -> bool:
    """Whether two stretches are so nearly the same that one reading does for both."""
    slack = (wanted[1] - wanted[0]) / 10
    return abs(have[0] - wanted[0]) <= slack and abs(have[1] - wanted[1]) <= slack
