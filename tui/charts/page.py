"""The page of charts that has the selected one on it."""

from textual import events
from textual.message import Message

from coachbox.tui.charts.chart import Chart
from coachbox.tui.charts.tiles import Tiles
from coachbox.tui.charts.viewer import Viewer
from coachbox.tui.widgets.words import one_line, retitle, title

_CHART_WIDTH, _CHART_HEIGHT = 38, 7
_MAX_COLUMNS, _MAX_ROWS = 4, 3
_AXIS_WIDTH = 8


class ChartPage(Tiles):
    """A page of charts. A click selects one, a double click enlarges it, and the wheel zooms."""

    class Changed(Message):
        """Its size has changed, or the mouse has changed the viewer."""

    def __init__(self, viewer: Viewer, *, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self.waiting_for_runs = False
        self._viewer = viewer
        self._page: list[str] = []
        self._shape = (1, 1)

    @property
    def per_page(self) -> int:
        return self._shape[0] * self._shape[1]

    @property
    def share_of_a_cell(self) -> float:
        """A little less than one cell's share of the x axis, so the cursor skips no cell."""
        return 0.8 / max(1, self.size.width // self._shape[0] - _AXIS_WIDTH)

    def redraw(self) -> Chart | None:
        """Show what the viewer is looking at, and give the selected chart."""
        viewer = self._viewer
        names, selected = viewer.names, viewer.selected
        self._shape = self._shape_for(1 if viewer.large else len(names))
        first = 0 if selected is None else names.index(selected) // self.per_page * self.per_page
        self._page = page = names[first : first + self.per_page]
        charts = {name: viewer.chart(name, selected=name == selected) for name in page}
        self.place(list(charts.values()), *self._shape, "" if page else self._why_empty())
        numbers = f"{first + 1}-{first + len(page)}" if len(page) > 1 else first + 1
        heading = title(
            "Charts",
            f"{numbers} of {len(names)}" if page else "",
            f"matching {one_line(viewer.pattern)}" if viewer.pattern.strip() else "",
            ("zoomed, following" if viewer.following else "zoomed") if viewer.window else "",
            "opening runs" if self.waiting_for_runs else "",
        )
        retitle(self, heading)
        return None if selected is None else charts[selected]

    def on_resize(self) -> None:
        self.post_message(self.Changed())

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := self.chart_at(offset)) is not None:
            self._viewer.wanted = self._page[index]
            self._viewer.large ^= event.chain == 2
            self.post_message(self.Changed())

    def on_mouse_scroll_up(self) -> None:
        self._viewer.zoom(0.8)
        self.post_message(self.Changed())

    def on_mouse_scroll_down(self) -> None:
        self._viewer.zoom(1.25)
        self.post_message(self.Changed())

    def _shape_for(self, count: int) -> tuple[int, int]:
        """The fewest columns and rows that hold `count` charts, or as many as fit."""
        most_columns = max(1, min(_MAX_COLUMNS, (self.size.width + 2) // _CHART_WIDTH))
        most_rows = max(1, min(_MAX_ROWS, self.size.height // _CHART_HEIGHT))
        for columns, rows in ((1, 1), (1, 2), (2, 1), (2, 2), (2, 3), (3, 2), (3, 3), (4, 2)):
            if columns <= most_columns and rows <= most_rows and columns * rows >= count:
                return columns, rows
        return most_columns, most_rows

    def _why_empty(self) -> str:
        viewer = self._viewer
        if not viewer.all_names:
            if any(source.follower.alive for source in viewer.sources):
                return "No metrics yet. They appear here as the run reports them."
            return "No metrics were reported. The run's log may say why."
        if viewer.hidden >= set(viewer.all_names):
            return "No metric is chosen. Press m to choose some."
        return "No chosen metric matches. Press / to change the filter."
