"""What the launcher's form and a run's settings screen share: a list to search and to edit."""

from collections.abc import Callable, Sequence
from typing import Generic, Protocol, TypeVar

from textual import on
from textual.containers import Container, Vertical
from textual.content import Content
from textual.widgets import Input, Static

from coachbox.tui.steering.field_docs import FieldDoc
from coachbox.tui.widgets.line_input import LineInput
from coachbox.tui.widgets.rows import Menu
from coachbox.tui.widgets.sheet import Sheet


class Keyed(Protocol):
    @property
    def key(self) -> str: ...


Row = TypeVar("Row", bound=Keyed)


class SettingsSheet(Sheet, Generic[Row]):
    """A list of settings with a field for a value and one for a search, beside panes of text."""

    AUTO_FOCUS = "Menu"
    DEFAULT_CSS = """
    SettingsSheet {
        & Static.pane { padding: 0 1; }
        &.-wide Container { layout: horizontal; }
        &.-wide #words { width: 1fr; height: 100%; margin-left: 2; }
    }
    """
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (130, "-wide")]

    def __init__(self) -> None:
        super().__init__()
        self._menu: Menu[Row] = Menu()
        self._value, self._finder = LineInput("value"), LineInput("find")
        self._pane = Vertical(self._menu, self._value, self._finder, classes="pane")
        self._meaning = Static(id="meaning", classes="pane")
        self._editing = ""
        """The key whose value is being typed."""

    def _doc(self, key: str) -> FieldDoc:
        raise NotImplementedError

    def _show(self, *, from_top: bool = False) -> None:
        raise NotImplementedError

    def _panes(self, *others: Static) -> Container:
        return Container(self._pane, Vertical(self._meaning, *others, id="words"))

    def _list(
        self, rows: Sequence[Row], describe: Callable[[Row, int], Content], from_top: bool
    ) -> None:
        """List the rows that match the search, those that match by their key first."""
        words = self._finder.value.casefold().split()

        def matches(text: str) -> bool:
            return all(word in text.casefold() for word in words)

        if words:
            rows = [row for row in rows if matches(f"{row.key} {self._doc(row.key).words}")]
            rows.sort(key=lambda row: not matches(row.key))
        key = self._menu.selected.key if self._menu.selected and not from_top else None
        cursor = next((index for index, row in enumerate(rows) if row.key == key), 0)
        self._menu.set_rows(rows, cursor, describe)

    def _close_fields(self) -> None:
        self._editing = ""
        self.set_focus(self._menu)
        self._value.display = self._finder.display = False

    @on(Input.Changed, "#find")
    def _search(self) -> None:
        self._show(from_top=bool(self._finder.value))

    def on_input_blurred(self) -> None:
        if self.focused is self._menu and (self._value.display or self._finder.display):
            self._close_fields()
