"""A run's first metrics against steps, as many as the terminal has room for."""

from collections.abc import Sequence

from coachbox.runlog import RunView
from coachbox.tui.charts.chart import Chart
from coachbox.tui.charts.curves import Trace
from coachbox.tui.charts.scales import axis_end
from coachbox.tui.charts.tiles import Tiles

_MAX_COLUMNS, _MAX_ROWS = 3, 2
_CHART_WIDTH, _CHART_HEIGHT = 38, 9
_REDRAW_SECONDS = 0.5
_COLOURS = ("$primary", "$accent", "$success")
_ENDS = ("low", "high")
"""The metrics `NAME_low` and `NAME_high` are drawn as a band around `NAME`."""


class Charts(Tiles):
    """A page of charts, in the order of the trainer's plan."""

    _view = RunView()
    _redraw_is_due = False

    def on_mount(self) -> None:
        self.app.screen_change_signal.subscribe(self, lambda _: self._redraw())

    def on_resize(self) -> None:
        self._redraw()

    def on_show(self) -> None:
        self._redraw()

    def show(self, view: RunView) -> None:
        """Take a new view. The redraw waits a moment, as a fast run would flood a slow link."""
        self._view = view
        if not self._redraw_is_due:
            self._redraw_is_due = True
            self.set_timer(_REDRAW_SECONDS, self._redraw_late)

    def _redraw_late(self) -> None:
        self._redraw_is_due = False
        self._redraw()

    def _redraw(self) -> None:
        if not (self.size and self.screen.is_current):  # Another page or screen is showing.
            return
        view = self._view
        bands = {name: band for name in view.series if (band := _band_of(view, name))}
        ends = {f"{name}_{end}" for name in bands for end in _ENDS}
        names = [name for name in view.chart_names if name not in ends] or ["metrics"]
        columns = max(1, min(_MAX_COLUMNS, len(names), (self.size.width + 1) // _CHART_WIDTH))
        rows = max(1, min(_MAX_ROWS, -(-len(names) // columns), self.size.height // _CHART_HEIGHT))
        end = axis_end(view.step, view.plan.total_steps)
        charts = []
        for index, name in enumerate(names[: columns * rows]):
            series = view.series.get(name)
            colour = _COLOURS[index % len(_COLOURS)]
            traces = [Trace(series, colour, band=bands.get(name))] if series else []
            charts.append(Chart(name, traces, 0, max(end, series.last_step if series else 0)))
        self.place(charts, columns, rows)


def _band_of(view: RunView, name: str) -> tuple[Sequence[float], Sequence[float]] | None:
    low, high = (view.series.get(f"{name}_{end}") for end in _ENDS)
    if low and high and low.steps == high.steps == view.series[name].steps:
        return low.values, high.values
    return None
