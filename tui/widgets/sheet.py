"""A screen that opens over another, and gives all its room to one thing."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen

from coachbox.tui.home.strip import RunStrip
from coachbox.tui.shell.footer import Footer


class Sheet(Screen[None]):
    """A screen with the strip of runs on top, then `body`, then the footer."""

    DEFAULT_CSS = "Sheet { overflow: hidden; }"
    BINDINGS = [Binding("escape", "back", "Back")]

    def body(self) -> ComposeResult:
        """The widgets between the strip and the keys."""
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield RunStrip()
        yield from self.body()
        yield Footer()

    def action_back(self) -> None:
        self.dismiss()
