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
from coachbox.tui.words import MUTED, title

_COLUMN, _KEYS = 38, 10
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
        width, height = self.app.size
        wanted = -(-len(self._lines) // max(1, min(height - 2, 24)))
        rows = -(-len(self._lines) // max(1, min(wanted, (width - 3) // _COLUMN)))
        return Content("\n").join(
            Content().join(line.truncate(_COLUMN, pad=True) for line in self._lines[row::rows])
            for row in range(rows)
        )


def _line(key: Key) -> Content:
    shown = " ".join(one for one in key.keys if not (one.isupper() and one.lower() in key.keys))
    if len(shown) > _KEYS:
        shown = key.keys[0]
    line = Content.assemble((f" {shown:>{_KEYS}} ", "bold $accent"), key.meaning)
    if not key.enabled:
        line = Content.styled(line.plain, f"dim {MUTED}")
    return line.truncate(_COLUMN, ellipsis=True)
