"""Metrics against steps, as many at a time as the terminal has room for."""

import math
from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Grid, Vertical
from textual.content import Content
from textual.widgets import Static
from textual_hires_canvas import Canvas
from textual_plot import HiResMode, NumericAxisFormatter, PlotWidget

from coachbox.runlog import RunView
from coachbox.runlog.narration import metric_label, short_count, short_number
from coachbox.runlog.series import Series

_MAX_COLUMNS, _MAX_ROWS = 3, 2
_CHART_WIDTH, _CHART_HEIGHT = 38, 9
_REDRAW_SECONDS = 0.5
_COLOURS = ("primary", "accent", "success")
_MARGIN = 6
_FEWEST_STEPS = 8
_HUGE = 1e300
"""Beyond this the plot's own arithmetic overflows."""


def round_ticks(low: float, high: float, most: int) -> list[float]:
    """At most `most` multiples of a round number between `low` and `high`."""
    unit = 10.0 ** math.floor(math.log10((high - low) / most))
    for step in (unit * factor for factor in (1, 2, 5, 10, 20)):
        multiples = range(math.ceil(low / step), math.floor(high / step) + 1)
        if len(multiples) <= most:
            break
    return [multiple * step for multiple in multiples]


def axis_end(step: int, total: int | None) -> int:
    """The run's length, halved while that leaves room: the start of a long run stays readable."""
    end = max(total or 0, step, 1)
    while end >= 2 * max(step, _FEWEST_STEPS):
        end = -(-end // 2)
    return end


class _ShortLabels(NumericAxisFormatter):
    def get_labels_for_ticks(self, ticks: Sequence[float]) -> list[str]:
        return [_tick_label(tick) for tick in ticks]


def _tick_label(tick: float) -> str:
    """A label that fits the margin whole, since the plot would cut a longer one silently."""
    if abs(tick) >= 1000:
        return short_count(tick)
    forms = (f"{tick:.4g}", f"{tick:.4g}".replace("0.", ".", 1), f"{tick:.0e}".replace("e-0", "e-"))
    return next((form for form in forms if len(form) < _MARGIN), forms[-1])


class _Plot(PlotWidget, can_focus=False):
    DEFAULT_CSS = """
    _Plot {
        height: 1fr;
        & > .plot--axis { color: $border-blurred; }
        & > .plot--tick { color: $text-muted; text-style: none; }
    }
    """

    def on_mount(self) -> None:
        self.margin_top, self.margin_bottom, self.margin_left = 0, 1, _MARGIN
        self.set_x_formatter(_ShortLabels())
        self.set_y_formatter(_ShortLabels())

    def combine_quad_with_pixel(self, quad: object, canvas: Canvas, x: int, y: int) -> str:
        """Leave the frame plain: tick marks on all four sides crowd a small chart."""
        return str(canvas.get_pixel(x, y)[0])


class Chart(Vertical):
    """One metric, with its latest value in the title."""

    DEFAULT_CSS = f"""
    Chart > Static {{
        height: 1;
        padding-left: {_MARGIN};
        text-wrap: nowrap;
        text-overflow: ellipsis;
    }}
    """

    _drawn: object = None

    def compose(self) -> ComposeResult:
        yield Static()
        yield _Plot(allow_pan_and_zoom=False)

    def draw(self, name: str, series: Series | None, last_step: int, colour: str) -> None:
        """Plot a series over steps 0 to `last_step`."""
        if (drawn := (name, series, last_step, self.size)) == self._drawn:
            return
        self._drawn = drawn
        latest = (short_number(series.latest), f"bold ${colour}") if series else None
        title = metric_label(name)
        self.query_one(Static).update(
            Content.assemble(
                (title[:1].upper() + title[1:], "bold"),
                "  ",
                latest or ("no data yet", "$text-muted"),
            ),
            layout=False,
        )
        plot = self.query_one(_Plot)
        values = [max(-_HUGE, min(value, _HUGE)) for value in series.values] if series else [0, 1]
        low, high = _limits(values)
        plot.clear()
        plot.set_xlimits(0, last_step)
        plot.set_ylimits(low, high)
        ticks = round_ticks(0, last_step, max(2, self.size.width // 10))
        plot.set_xticks([tick for tick in ticks if tick % 1 == 0 and series])
        rows = self.size.height - 4
        plot.set_yticks(round_ticks(low, high, max(3, (rows + 1) // 2)) if series else [])
        if series:
            # The last point comes twice, so that even a single one makes a line.
            steps, values = (*series.steps, series.steps[-1]), [*values, values[-1]]
            plot.plot(steps, values, self.app.theme_variables[colour], HiResMode.BRAILLE)


def _limits(values: Sequence[float]) -> tuple[float, float]:
    """A range a little wider than the values, so that a line at its edge is still drawn."""
    low, high = min(values), max(values)
    pad = max(0.04 * (high - low), 1e-3 * abs(high), 1e-12) if high > low else 0.1 * abs(high) or 1
    return low - pad, high + pad


class Charts(Grid):
    """A page of charts, in the order of the trainer's plan."""

    DEFAULT_CSS = "Charts { height: 1fr; grid-gutter: 0 1; }"

    _view = RunView()
    _first = 0
    _per_page = 1

    def compose(self) -> ComposeResult:
        for _ in range(_MAX_COLUMNS * _MAX_ROWS):
            yield Chart()

    def on_mount(self) -> None:
        self.set_interval(_REDRAW_SECONDS, self._redraw)

    def on_resize(self) -> None:
        self._redraw()

    def on_show(self) -> None:
        self._redraw()

    def show(self, view: RunView) -> None:
        """Take a new view. Drawing is slow, so it waits for the next beat."""
        self._view = view

    def turn_page(self) -> None:
        """Show the next metrics, or the first again."""
        self._first += self._per_page
        self._redraw()

    def _redraw(self) -> None:
        if not self.size:  # Another page is showing.
            return
        view = self._view
        names = view.chart_names or ["metrics"]
        columns = max(1, min(_MAX_COLUMNS, len(names), (self.size.width + 1) // _CHART_WIDTH))
        rows = max(1, min(_MAX_ROWS, -(-len(names) // columns), self.size.height // _CHART_HEIGHT))
        self.styles.grid_size_columns, self.styles.grid_size_rows = columns, rows
        self._per_page = columns * rows
        if self._first >= len(names):
            self._first = 0
        page = names[self._first : self._first + self._per_page]
        last_step = axis_end(view.step, view.plan.total_steps)
        for index, chart in enumerate(self.query(Chart)):
            chart.display = index < len(page)
            if chart.display:
                colour = _COLOURS[index % len(_COLOURS)]
                self.call_after_refresh(
                    chart.draw, page[index], view.series.get(page[index]), last_step, colour
                )
