"""The base of dialogs, and the small ones: two kinds of question, and a notice."""

from collections.abc import Callable
from typing import TypeVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from coachbox.tui.widgets.words import key_hint

Answer = TypeVar("Answer")


class Dialog(ModalScreen[Answer]):
    """A box in the middle of the screen."""

    DEFAULT_CSS = "Dialog { align: center middle; }"

    def choose(self, take: Callable[[Answer], None]) -> None:
        """Open the dialog, and call `take` with the user's choice unless it is cancelled."""
        self.app.push_screen(self, lambda answer: None if answer is None else take(answer))


class Confirm(Dialog[bool]):
    """Asks before something that one stray key should not do."""

    DEFAULT_CSS = "Confirm Static { width: 52; padding: 1 2; }"
    BINDINGS = [
        Binding("y,enter,ctrl+c", "dismiss(True)", "Yes"),
        Binding("n,escape", "dismiss(False)", "No"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(self, question: str, detail: str) -> None:
        super().__init__()
        keys = key_hint("y", "Yes") + "    " + key_hint("n", "No")
        self._text = Content.assemble((question, "bold"), f"\n\n{detail}\n\n", keys)

    def compose(self) -> ComposeResult:
        yield Static(self._text, classes="dialog")

    def ask(self, if_yes: Callable[[], None]) -> None:
        """Open the question, and call `if_yes` once the user has agreed."""
        self.app.push_screen(self, lambda agreed: if_yes() if agreed else None)


class StrictConfirm(Confirm, inherit_bindings=False):
    """Asks before what costs money or can't be undone. Only y agrees, as Enter may come twice."""

    BINDINGS = [
        Binding("y", "dismiss(True)", "Yes"),
        Binding("n,escape,ctrl+c", "dismiss(False)", "No"),
        Binding("q", "app.quit", "Quit"),
    ]


class Notice(Dialog[None]):
    """Says why an editor did not open, and swallows the text that would run as commands."""

    DEFAULT_CSS = "Notice Static { width: 52; padding: 0 1; }"
    BINDINGS = [Binding("escape,enter,ctrl+c", "dismiss", "Close")]

    def __init__(self, reason: str) -> None:
        super().__init__()
        self._text = Content.assemble(reason, "\n\n", key_hint("esc", "Close"))

    def compose(self) -> ComposeResult:
        yield Static(self._text, classes="dialog")
