"""The list of the keys in force."""

from collections.abc import Sequence
from itertools import groupby

from textual import events
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from coachbox.tui.shell.keys import Key
from coachbox.tui.widgets.words import MUTED, title

_KEYS, _MOST_ROWS = 9, 24
_SCROLLS = {"up": -1, "down": 1, "pageup": -10, "pagedown": 10}


class Help(ModalScreen[None]):
    """Any key but those that scroll closes it, and does nothing else."""

    DEFAULT_CSS = """
    Help {
        align: center middle;
        & > VerticalScroll {
            width: auto;
            height: auto;
            max-width: 100%;
            max-height: 100%;
            border: round $accent;
            background: $surface;
            scrollbar-size-vertical: 1;
        }
        & Static { width: auto; text-wrap: nowrap; }
    }
    """

    def __init__(self, keys: Sequence[Key]) -> None:
        super().__init__()
        self._lines: list[Content] = []
        for group, members in groupby(keys, lambda key: key.group):
            self._lines += [Content.styled(f" {group}", "bold"), *map(_line, members)]

    def compose(self) -> ComposeResult:
        box = VerticalScroll(Static(self._columns()), can_focus=False)
        box.border_title = title("Keys", "dim ones don't apply now")
        box.border_subtitle = title("", "↑↓ scroll, and any other key closes")
        yield box

    def on_resize(self) -> None:
        self.query_one(Static).update(self._columns())

    def on_key(self, event: events.Key) -> None:
        event.stop()
        event.prevent_default()
        if lines := _SCROLLS.get(event.key):
            self.query_one(VerticalScroll).scroll_relative(y=lines, animate=False)
        elif self.is_current:
            self.dismiss()

    def _columns(self) -> Content:
        """As few as show every key at once, or as many as fit."""
        width, height = self.app.size
        for count in range(-(-len(self._lines) // max(1, min(height - 2, _MOST_ROWS))), 0, -1):
            rows = -(-len(self._lines) // count)
            columns = [self._lines[top : top + rows] for top in range(0, len(self._lines), rows)]
            widths = [max(line.cell_length for line in column) + 1 for column in columns]
            if sum(widths) <= width - 3:
                break
        return Content("\n").join(
            Content().join(
                line.truncate(room, pad=True)
                for line, room in zip(self._lines[row::rows], widths, strict=False)
            )
            for row in range(rows)
        )


def _line(key: Key) -> Content:
    keys = [one for one in key.keys if not (one.isupper() and one.lower() in key.keys)]
    shown = " ".join(keys) if len(" ".join(keys)) <= _KEYS else keys[0]
    line = Content.assemble((f" {shown:>{_KEYS}} ", "bold $accent"), key.meaning)
    return line if key.enabled else Content.styled(line.plain, f"dim {MUTED}")
