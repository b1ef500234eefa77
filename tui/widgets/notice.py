"""Saying why an editor did not open."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from coachbox.tui.widgets.words import key_hint


class Notice(ModalScreen[None]):
    """Swallows the text that was meant for the editor, which would otherwise run as commands."""

    DEFAULT_CSS = """
    Notice {
        align: center middle;
        & Static {
            width: 52;
            max-width: 100%;
            padding: 0 1;
            border: round $accent;
            background: $surface;
        }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,enter,ctrl+c", "dismiss", "Close")]

    def __init__(self, reason: str) -> None:
        super().__init__()
        self._text = Content.assemble(reason, "\n\n", key_hint("esc", "Close"))

    def compose(self) -> ComposeResult:
        yield Static(self._text)
