"""A list with a cursor that its page moves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from textual import events
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

Row = TypeVar("Row")


class Rows(ScrollView, Generic[Row], can_focus=False):
    """Words only the rows in view, and redraws only those that have changed."""

    DEFAULT_CSS = "Rows { overflow-x: hidden; overflow-y: auto; text-wrap: nowrap; }"

    @dataclass
    class Clicked(Message):
        rows: ScrollView
        index: int

    _rows: Sequence[Row] = ()
    _cursor = 0

    def describe(self, row: Row, width: int) -> Content:
        """A row's line, which may depend on nothing else."""
        raise NotImplementedError

    def set_rows(self, rows: Sequence[Row], cursor: int) -> None:
        old, old_cursor = self._rows, self._cursor
        self._rows, self._cursor = rows, cursor
        self.virtual_size = Size(0, len(rows))
        top = self.scroll_offset.y
        for index in range(top, top + self.size.height):
            moved = (index == cursor) != (index == old_cursor)
            if moved or old[index : index + 1] != rows[index : index + 1]:
                self.refresh_line(index)
        if (cursor, len(rows)) != (old_cursor, len(old)):
            self.call_after_refresh(self._reveal_cursor)

    def on_resize(self) -> None:
        self.call_after_refresh(self._reveal_cursor)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is not None:
            self.post_message(self.Clicked(self, self.scroll_offset.y + offset.y))

    def render_line(self, y: int) -> Strip:
        index, width = self.scroll_offset.y + y, self.scrollable_content_region.width
        if index >= len(self._rows) or width < 3:
            return Strip.blank(width, self.rich_style)
        chosen = index == self._cursor
        line = self.describe(self._rows[index], width - 2).truncate(width - 2, ellipsis=True)
        line = Content.assemble(("▸" if chosen else " ", "$accent"), line).truncate(width, pad=True)
        if chosen:
            line = line.stylize_before("bold on $panel")
        return Visual.to_strips(self, line, width, 1, self.visual_style)[0]

    def _reveal_cursor(self) -> None:
        """With its neighbours, so that the user sees what the next key would reach."""
        height = self.size.height
        margin = max(0, min(2, (height - 1) // 2))
        top = min(self.scroll_offset.y, self._cursor - margin)
        top = max(top, self._cursor + margin + 1 - height)
        self.scroll_to(y=top, animate=False, immediate=True)
