"""Asking before something that one stray key should not do."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static


class Confirm(ModalScreen[bool]):
    """A question that is answered with y or n."""

    DEFAULT_CSS = """
    Confirm {
        align: center middle;
        & Static {
            width: 52;
            max-width: 100%;
            padding: 1 2;
            border: round $accent;
            background: $surface;
        }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y,enter,ctrl+c", "dismiss(True)", "Yes"),
        Binding("n,escape", "dismiss(False)", "No"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(self, question: str, detail: str) -> None:
        super().__init__()
        key = "bold $accent"
        self._text = Content.assemble(
            (question, "bold"), f"\n\n{detail}\n\n", ("y", key), " Yes    ", ("n", key), " No"
        )

    def compose(self) -> ComposeResult:
        yield Static(self._text)


class Question(Confirm, inherit_bindings=False):
    """For what costs money or can't be undone. Only y agrees, as Enter may come twice."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)", "Yes"),
        Binding("n,escape,ctrl+c", "dismiss(False)", "No"),
        Binding("q", "app.quit", "Quit"),
    ]
