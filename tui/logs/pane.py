"""The run's log."""

import time

from rich.table import Table
from rich.text import Text
from textual.widgets import RichLog

from coachbox.runlog.narration import LogLine, printable
from coachbox.runlog.view import MAX_LOG_LINES

_COLOURS = {"info": "foreground", "warning": "warning", "error": "error"}


class LogPane(RichLog):
    """Follows the newest line, unless the user has scrolled back."""

    DEFAULT_CSS = """
    LogPane, LogPane:focus {
        background: $background;
        background-tint: transparent;
        overflow-x: hidden;
        scrollbar-size-vertical: 1;
        scrollbar-color: $border-blurred;
        scrollbar-background: $background;
    }
    """
    BORDER_TITLE = " Log "

    def __init__(self, classes: str) -> None:
        super().__init__(max_lines=2 * MAX_LOG_LINES, min_width=1, wrap=True, classes=classes)
        self._log: tuple[LogLine, ...] = ()
        self._written_seq = 0
        self._written_width = 0

    def show(self, log: tuple[LogLine, ...]) -> None:
        self._log = log
        width = self.scrollable_content_region.width
        if not width:
            return
        following = self.is_vertical_scroll_end
        if width != self._written_width:
            self.clear()
            self._written_seq, self._written_width, following = 0, width, True
        fresh = [line for line in log if line.seq > self._written_seq]
        if fresh:
            self._written_seq = fresh[-1].seq
            self.write(self._table(fresh), width=width, scroll_end=False)
            if following:
                self.scroll_end(animate=False, immediate=True, x_axis=False)

    def on_resize(self) -> None:  # type: ignore[override]
        self.call_after_refresh(lambda: self.show(self._log))

    def on_show(self) -> None:
        self.on_resize()

    def _table(self, lines: list[LogLine]) -> Table:
        theme = self.app.theme_variables
        table = Table.grid(padding=(0, 2))
        table.add_column(style=theme["text-muted"], no_wrap=True, min_width=8)
        table.add_column(overflow="fold")
        for line in lines:
            text = Text(printable(line.text), theme[_COLOURS[line.level]])
            table.add_row(time.strftime("%H:%M:%S", time.localtime(line.time)), text)
        return table
