"""Moving through a list and typing a line, the same in the list of runs and in the launcher."""

from dataclasses import dataclass
from typing import ClassVar, Generic

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widgets import Input

from coachbox.tui.widgets.rows import Row, Rows


class Menu(Rows[Row], Generic[Row], can_focus=True, inherit_bindings=False):
    """Rows whose cursor the keys and the mouse move."""

    DEFAULT_CSS = """
    Menu {
        height: 1fr;
        scrollbar-gutter: stable;  /* So that columns stay put when a scrollbar comes. */
        scrollbar-size-vertical: 1;
        scrollbar-color: $border-blurred;
        scrollbar-background: $background;
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "step(-1)", "Up a row", show=False),
        Binding("down,j", "step(1)", "Down a row", show=False),
        Binding("pageup", "page(-1)", "Up a page", show=False),
        Binding("pagedown", "page(1)", "Down a page", show=False),
        Binding("home", "jump(0)", "The first row", show=False),
        Binding("end", "jump(-1)", "The last row", show=False),
    ]

    @dataclass
    class Moved(Message):
        """The user has put the cursor on another row."""

    has_moved = False
    """Whether the user has chosen a row, rather than been given the first."""

    @property
    def selected(self) -> Row | None:
        return self._rows[self._cursor] if self._rows else None

    @property
    def cursor(self) -> int:
        return self._cursor

    def action_step(self, rows: int) -> None:
        self.action_jump(max(0, min(self._cursor + rows, len(self._rows) - 1)))

    def action_page(self, direction: int) -> None:
        self.action_step(direction * max(1, self.size.height - 1))

    def action_jump(self, index: int) -> None:
        if self._rows:
            self.has_moved = True
            self.set_rows(self._rows, index % len(self._rows))
            self.post_message(self.Moved())

    def on_rows_clicked(self, clicked: Rows.Clicked) -> None:
        if clicked.index < len(self._rows):
            self.action_jump(clicked.index)


class LineInput(Input):
    """One line under a title, which takes room only while it is being typed."""

    DEFAULT_CSS = """
    LineInput, LineInput:focus {
        height: 2;
        padding: 0 1;
        border: none;
        border-top: solid $accent;
        border-title-style: bold;
        background: $surface;
    }
    LineInput { display: none; }
    """

    def __init__(self, id: str, placeholder: str = "") -> None:
        super().__init__(placeholder=placeholder, id=id)
        self.cursor_blink = False  # Blinking would redraw twice a second.

    def open(self, heading: Content, text: str) -> None:
        """With the text selected, so that typing replaces it."""
        self.border_title = heading
        with self.prevent(Input.Changed):
            self.value = text
        self.display = True
        self.select_all()
        self.screen.set_focus(self)
