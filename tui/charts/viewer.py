"""What the charts screen is looking at, and how: its whole state, apart from widgets."""

import math
from bisect import bisect_left, bisect_right
from fnmatch import fnmatchcase

from coachbox.tui.charts.chart import Chart, chart_title
from coachbox.tui.charts.curves import Trace
from coachbox.tui.charts.scales import axis_end, room_to_grow
from coachbox.tui.charts.sources import LETTERS, ChartSource, Span, colour
from coachbox.tui.widgets.lines import cycled

SMOOTHINGS = (0, 0.6, 0.9, 0.97, 0.99)
_FEWEST_REPORTS = 4


class Viewer:
    """The state of the charts screen. All charts share one zoom and one cursor."""

    def __init__(self, sources: list[ChartSource]) -> None:
        self.sources = sources
        self.hidden: set[str] = set()
        self.pattern = ""
        self.large = False
        self.smoothing: float = 0
        self.log = False
        self.by_time = False
        self.cursor: float | None = None
        self.window: Span | None = None
        self.following = False
        """Whether the window keeps to the newest point."""
        self.wanted = ""
        """The metric that the user selected last, which the filter may since have hidden."""

    @property
    def all_names(self) -> list[str]:
        """Every metric's name. Those that several runs have come first."""
        views = [source.follower.view for source in self.sources]
        names = dict.fromkeys(name for view in views for name in view.chart_names)
        if len(views) == 1:
            return list(names)
        return sorted(names, key=lambda name: sum(name in view.series for view in views) < 2)

    @property
    def names(self) -> list[str]:
        """The metrics that are chosen and pass the filter."""
        chosen = (name for name in self.all_names if name not in self.hidden)
        return [name for name in chosen if matches(self.pattern, name, chart_title(name))]

    @property
    def selected(self) -> str | None:
        names = self.names
        return self.wanted if self.wanted in names else next(iter(names), None)

    def select_by(self, places: int) -> None:
        if (selected := self.selected) is not None:
            names = self.names
            self.wanted = names[max(0, min(names.index(selected) + places, len(names) - 1))]

    def having(self, name: str | None) -> list[ChartSource]:
        return [source for source in self.sources if name in source.follower.view.series]

    def chart(self, name: str, *, selected: bool = False) -> Chart:
        having = self.having(name)
        traces = [self._trace(source, name) for source in having]
        low, high = self.window or (0, max(map(self._axis_end, having), default=0) or 1)
        return Chart(name, traces, low, high, self.log, self.cursor, selected)

    def follow_runs(self) -> None:
        """Keep a following window on the newest point, and ask the runs for its detail."""
        if self.window and self.following:
            low, high = self.window
            end = self._end()
            if not (low + high) / 2 <= end <= high:
                # It moves in jumps, since every move sends every chart to the terminal again.
                low = max(0, end - 0.75 * (high - low))
                self.window = (low, low + high - self.window[0])
        for source in self.sources:
            source.look_at(self.window, by_time=self.by_time)

    def smooth(self, direction: int) -> None:
        self.smoothing = cycled(SMOOTHINGS, self.smoothing, direction)

    def swap_axis(self) -> None:
        """Swap steps and time on the x axis, keeping the window and the cursor in place."""
        clock = (self.having(self.selected) or self.sources)[0].clock
        convert = clock.step_at if self.by_time else clock.seconds_at
        self.by_time = not self.by_time
        self.cursor = None if self.cursor is None else convert(self.cursor)
        if self.window:
            low, high = map(convert, self.window)
            self.window = (low, high) if high > low else None

    def zoom(self, factor: float) -> None:
        """Zoom about the cursor, or else the end of the run that is in view, or the middle."""
        end = self._end()
        low, high = self.window or (0, end)
        span = (high - low) * factor
        if span >= end:
            self.window = None
        elif factor > 1 or span / end * self._most_reports() >= _FEWEST_REPORTS:
            at_end = self.following or math.isclose(high, end)
            middle = end if at_end else (low + high) / 2 if low else 0
            self._move(span, (middle if self.cursor is None else self.cursor) - span / 2)

    def pan(self, share: float) -> None:
        """Move the window by this share of itself, keeping the cursor inside it."""
        if self.window:
            low, high = self.window
            self._move(high - low, low + share * (high - low))
            if self.cursor is not None:
                self.cursor = max(self.window[0], min(self.cursor, self.window[1]))

    def reset(self) -> None:
        self.window = self.cursor = None

    def move_cursor(self, share: float) -> None:
        """Move the cursor to the next point that is at least this share of the chart away."""
        if (name := self.selected) is None:
            return
        chart = self.chart(name)
        xs = sorted(x for trace in chart.traces for x in trace.xs)
        if not xs:
            return
        span = chart.high - chart.low
        edge = chart.high if share < 0 else chart.low
        aim = edge if self.cursor is None else self.cursor + share * span
        index = bisect_right(xs, aim) - 1 if share < 0 else bisect_left(xs, aim)
        self.cursor = xs[max(0, min(index, len(xs) - 1))]
        if self.window and not chart.low <= self.cursor <= chart.high:
            self._move(span, self.cursor - span / 2)

    def jump(self, to_end: bool) -> None:
        """Go to the start or the end. When zoomed in, a hidden cursor stays hidden."""
        if self.window:
            self._move(self.window[1] - self.window[0], self._end() if to_end else 0)
        if self.cursor is not None or not self.window:
            self.cursor = None
            self.move_cursor(-1 if to_end else 1)

    def _trace(self, source: ChartSource, name: str) -> Trace:
        index, series = self.sources.index(source), source.follower.view.series[name]
        letter = LETTERS[index] if len(self.sources) > 1 else ""
        clock = source.clock if self.by_time else None
        return Trace(series, colour(index), letter, source.detail(name), clock, self.smoothing)

    def _move(self, span: float, low: float) -> None:
        last_low = max(0, self._end() - span)
        low = max(0, min(low, last_low))
        self.window = (low, low + span)
        live = any(source.follower.alive for source in self.having(self.selected))
        self.following = live and low == last_low and self.cursor is None

    def _end(self) -> float:
        sources = self.having(self.selected) or self.sources
        return max(source.end(by_time=self.by_time) for source in sources)

    def _axis_end(self, source: ChartSource) -> float:
        end = source.end(by_time=self.by_time)
        if not source.follower.alive:
            return end
        total = source.follower.view.plan.total_steps
        return room_to_grow(end) if self.by_time else axis_end(int(end), total)

    def _most_reports(self) -> int:
        views = (source.follower.view for source in self.sources)
        every = (series for view in views for series in view.series.values())
        return max((len(s.earlier_steps) * s.stride + s.filled for s in every), default=0)


def matches(pattern: str, *texts: str) -> bool:
    """Whether any of the pattern's words is in any of the texts. `*` stands for anything."""
    words = pattern.casefold().replace("[", "[[]").split()
    found = (fnmatchcase(text.casefold(), f"*{word}*") for word in words for text in texts)
    return not words or any(found)
