"""Ticking some of a list: the metrics to chart, or the runs to overlay."""

from collections.abc import Callable, Collection, Mapping

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Input

from coachbox.tui.charts.legend import LegendLines
from coachbox.tui.charts.viewer import matches
from coachbox.tui.widgets.dialogs import Dialog
from coachbox.tui.widgets.rows import Rows
from coachbox.tui.widgets.words import MUTED, key_hint, one_line, title

_MOST_ROWS = 24


class Picker(Dialog[list[str]]):
    """A list to tick and to narrow by typing. It returns the keys in the order ticked."""

    DEFAULT_CSS = """
    Picker {
        background: $background 0%;
        & > Vertical {
            width: 76;
            max-height: 100%;
        }
        & Input { margin: 0 1; }
        & Rows { height: 1fr; background: $surface; scrollbar-size-vertical: 1; }
    }
    """
    BINDINGS = [
        Binding("up", "move(-1)", "Previous"),
        Binding("down", "move(1)", "Next"),
        Binding("pageup", "move(-10)", "Ten back"),
        Binding("pagedown", "move(10)", "Ten on"),
        Binding("tab", "tick", "Tick or untick", priority=True),
        Binding("ctrl+a", "tick_all", "Tick or untick all that are listed", priority=True),
        Binding("enter", "finish", "Done", priority=True),
        Binding("escape", "dismiss", "Cancel"),
    ]

    def __init__(
        self,
        heading: str,
        labels: Mapping[str, str],
        ticked: Collection[str],
        note: Callable[[str], str],
        most: int | None = None,
    ) -> None:
        super().__init__()
        self._heading, self._labels, self._note, self._most = heading, labels, note, most
        self._ticked = list(ticked)
        self._listed = list(labels)
        self._rows: Rows[str] = Rows()
        self._touched = False

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = title(self._heading)
            box.styles.height = min(len(self._labels), _MOST_ROWS) + 5
            yield _SearchField(placeholder="Type to narrow the list", compact=True)
            yield self._rows
            yield LegendLines()

    def on_mount(self) -> None:
        # With a limit the aim is to add one, so the cursor starts on the first that can be.
        free = (index for index, key in enumerate(self._labels) if key not in self._ticked)
        self._show(next(free, 0) if self._most else 0)

    def on_input_changed(self, event: Input.Changed) -> None:
        listed = [key for key, label in self._labels.items() if matches(event.value, label)]
        if listed != self._listed:
            self._listed = listed
            self._show(0)

    def on_rows_clicked(self, event: Rows.Clicked) -> None:
        if event.index < len(self._listed):
            self._rows.move_cursor(event.index)
            self.action_tick()

    def action_move(self, rows: int) -> None:
        self._show(self._rows.cursor + rows)

    def action_tick(self) -> None:
        self._tick(self._listed[self._rows.cursor : self._rows.cursor + 1])

    def action_tick_all(self) -> None:
        self._tick(self._listed)

    def action_finish(self) -> None:
        """Close. If the user has ticked nothing yet, tick the row under the cursor first."""
        if not self._touched and self._rows.selected not in self._ticked:
            self.action_tick()
        self.dismiss(self._ticked)

    def _tick(self, keys: list[str]) -> None:
        self._touched = True
        if new := [key for key in keys if key not in self._ticked]:
            self._ticked = [*self._ticked, *new][: self._most]
        else:
            self._ticked = [key for key in self._ticked if key not in keys]
        self._show(self._rows.cursor)

    def _describe(self, key: str, width: int) -> Content:
        box = ("[x] ", "bold $success") if key in self._ticked else ("[ ] ", MUTED)
        line, words = Content.assemble(box, self._labels[key]), one_line(self._note(key))
        room = width - line.cell_length
        return line + Content.styled(words.rjust(room), MUTED) if len(words) < room else line

    def _show(self, cursor: int) -> None:
        self._rows.set_rows(self._listed, cursor, self._describe)
        count = f"{len(self._ticked)} ticked" if self._listed else "Nothing matches"
        if len(self._ticked) == self._most:
            count = f"{self._most} is the most"
        keys = ("space", "Tick"), ("^a", "All"), ("enter", "Done"), ("esc", "Cancel")
        hints = [*(key_hint(*key) for key in keys), Content.styled(count, MUTED)]
        self.query_one(LegendLines).update([Content(), Content("  ").join(hints)])


class _SearchField(Input):
    """The search field, in which the space bar ticks a row and types nothing."""

    BINDINGS = [Binding("space", "screen.tick", "Tick or untick", priority=True)]

    def on_mount(self) -> None:
        self.cursor_blink = False

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return key != "space" and super().check_consume_key(key, character)
