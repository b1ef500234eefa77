"""Widgets for long texts, which wrap and repaint only what is in view."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import ClassVar

from textual.binding import Binding
from textual.content import Content
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

CACHED_PARAGRAPHS = 200


class TextCanvas(Widget):
    """Repaints only the cells that changed. A subclass gives `rows`, and calls `redraw`."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "TextCanvas { width: 1fr; height: 1fr; }"

    cells_drawn = 0
    """The cells repainted so far, which is about the bytes sent to the terminal."""
    _rows: Sequence[Content] = ()

    def rows(self, width: int, height: int) -> Sequence[Content]:
        raise NotImplementedError

    def redraw(self) -> None:
        width, height = self.size
        if not width or not height:
            return
        before, self._rows = self._rows, self.rows(width, height)[:height]
        for y, (old, new) in enumerate(zip_longest(before, self._rows, fillvalue=Content())):
            if not old.is_same(new):
                cells = min(width, max(old.cell_length, new.cell_length))
                self.cells_drawn += cells
                self.refresh(Region(0, y, cells, 1))

    def on_resize(self) -> None:
        self.redraw()

    def on_show(self) -> None:
        self.redraw()

    def render_line(self, y: int) -> Strip:
        row = self._rows[y] if y < len(self._rows) else Content()
        strip = Strip(row.render_segments(self.visual_style))
        return strip.adjust_cell_length(self.size.width, self.rich_style)


class Pager(TextCanvas, can_focus=True):
    """Scrolls through paragraphs. Textual's own scrolling would wrap all of them first.

    `top` is a paragraph and a row of it. Scrolling stops where the text fills the view.
    """

    FILLS: ClassVar[bool] = True
    """Whether a `top` that was set too near the end is moved back until the view is full."""

    BINDINGS = [
        Binding("up,k", "move(-1)", "Scroll up", show=False),
        Binding("down,j", "move(1)", "Scroll down", show=False),
        Binding("pageup", "turn(-1)", "Page up", show=False),
        Binding("pagedown,space", "turn(1)", "Page down", show=False),
        Binding("home", "first", "To the start", show=False),
        Binding("end", "last", "To the end", show=False),
    ]

    count = 0
    top = (0, 0)
    bottom = 0
    """The last paragraph in view."""
    at_end = True

    def paragraph(self, index: int) -> Sequence[Content]:
        """A paragraph's rows, at least one. It is asked for often, so cache them."""
        raise NotImplementedError

    def scrolled(self) -> None:
        """Called after the user has moved the view."""

    def header(self, width: int) -> list[Content]:
        """Rows that stay above those that scroll."""
        return []

    def rows(self, width: int, height: int) -> Sequence[Content]:
        body = self._in_view(self._room)  # First, since the header may tell of `at_end`.
        return self.header(width) + body

    @property
    def _room(self) -> int:
        return max(1, self.size.height - len(self.header(self.size.width)))

    def _in_view(self, height: int) -> list[Content]:
        index, skip = self.top
        rows: list[Content] = []
        while index < self.count and len(rows) <= height:
            paragraph = self.paragraph(index)
            if len(rows) < height:
                self.bottom = index
            rows += paragraph[min(skip, len(paragraph) - 1) :]
            index, skip = index + 1, 0
        self.at_end = len(rows) <= height
        if len(rows) < height and self.top != (0, 0):
            last = self._last_top()
            if self.FILLS or last == (0, 0):
                self.top = last
                return self._in_view(height)
        return rows[:height]

    def _last_top(self) -> tuple[int, int]:
        return self._moved((self.count, 0), -self._room)

    def go_to(self, top: tuple[int, int]) -> None:
        self.top = min(top, max(self.top, self._last_top()))
        self._in_view(self._room)
        self.scrolled()
        self.redraw()

    def action_move(self, rows: int) -> None:
        self.go_to(self._moved(self.top, rows))

    def action_turn(self, direction: int) -> None:
        self.action_move(direction * max(1, self._room - 1))

    def action_first(self) -> None:
        self.go_to((0, 0))

    def action_last(self) -> None:
        self.go_to((self.count, 0))

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-2)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(2)

    def _moved(self, place: tuple[int, int], rows: int) -> tuple[int, int]:
        index, row = place[0], place[1] + rows
        while row < 0 and index > 0:
            index -= 1
            row += len(self.paragraph(index))
        while index < self.count and row >= len(self.paragraph(index)):
            row -= len(self.paragraph(index))
            index += 1
        return index, max(0, row)
