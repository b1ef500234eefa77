"""The widget that shows charts side by side."""

import time
from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Offset, Region
from textual.strip import Strip
from textual.widget import Widget

from coachbox.tui.charts.canvas import Row
from coachbox.tui.charts.chart import Chart, paint
from coachbox.tui.widgets.words import MUTED

_GUTTER = 2
_SECONDS_AT_ONCE = 0.008
_SECONDS_BETWEEN = 0.002


class Tiles(Widget):
    """Paints only charts that have changed, a few at a time, and sends only changed rows."""

    DEFAULT_CSS = "Tiles { height: 1fr; }"

    def __init__(self, *, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self._charts: Sequence[Chart] = ()
        self._regions: list[Region] = []
        self._painted: dict[int, tuple[Chart, list[Row]]] = {}
        self._parsed: dict[str, Style] = {}
        self._instead = ""
        self._painting_soon = False

    def place(self, charts: Sequence[Chart], columns: int, rows: int, instead: str = "") -> None:
        """Show charts in a grid of this shape, or else the words `instead`."""
        width, height = self.size
        across = (width + _GUTTER) // columns
        gap = int(rows > 1 and height // rows >= 14)
        down = (height + gap) // rows
        regions = [
            Region(index % columns * across, index // columns * down, across - _GUTTER, down - gap)
            for index in range(len(charts))
        ]
        if (regions, instead) != (self._regions, self._instead):
            self._painted.clear()
            self.refresh()
        self._charts, self._regions, self._instead = charts, regions, instead
        self._paint_some()

    def chart_at(self, offset: Offset) -> int | None:
        return next((i for i, one in enumerate(self._regions) if one.contains(*offset)), None)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._parsed.clear()

    def render_line(self, y: int) -> Strip:
        width, plain = self.size.width, self._style("")
        if not self._regions and y == self.size.height // 2:
            return Strip([Segment(self._instead.center(width), self._style(MUTED))]).crop(0, width)
        strips, end = [], 0
        for index, region in enumerate(self._regions):
            rows = self._painted[index][1] if index in self._painted else []
            if 0 <= y - region.y < min(len(rows), region.height) and region.width > 0:
                parts = [
                    Segment(text, self._style(colour))
                    for text, colour in rows[y - region.y]
                    if text
                ]
                strips += [Strip.blank(region.x - end, plain)]
                strips += [Strip(parts).adjust_cell_length(region.width, plain)]
                end = region.right
        return Strip.join(strips).adjust_cell_length(width, plain)

    def _style(self, colour: str) -> Style:
        if colour not in self._parsed:
            self._parsed[colour] = (
                self.visual_style + self.app.stylesheet.parse_style(colour)
            ).rich_style
        return self._parsed[colour]

    def _paint_some(self) -> None:
        """Paint changed charts, the selected first, and put the rest off if that takes long."""
        until = time.perf_counter() + _SECONDS_AT_ONCE
        for index, chart in sorted(enumerate(self._charts), key=lambda pair: not pair[1].selected):
            before, old_rows = self._painted.get(index, (None, []))
            if chart == before:
                continue
            if time.perf_counter() > until:
                if not self._painting_soon:
                    self._painting_soon = True
                    self.set_timer(_SECONDS_BETWEEN, self._paint_more)
                return
            x, y, width, height = self._regions[index]
            rows = paint(chart, width, height)
            self._painted[index] = (chart, rows)
            changed = (n for n in range(height) if rows[n : n + 1] != old_rows[n : n + 1])
            if regions := [Region(x, y + n, width, 1) for n in changed]:
                self.refresh(*regions)

    def _paint_more(self) -> None:
        self._painting_soon = False
        self._paint_some()
