"""A pane of text that its page scrolls."""

from rich.console import RenderableType
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from coachbox.tui.widgets.words import retitle


class Reader(VerticalScroll, can_focus=False):
    """A scrolling text. It keeps the user's place for as long as it shows the same subject."""

    _subject: object = None

    def compose(self) -> ComposeResult:
        yield Static()

    def show(self, title: Content, body: Content | RenderableType, subject: object) -> None:
        """Show a text. It is redrawn and scrolled to the top only if `subject` is new."""
        retitle(self, title)
        if subject != self._subject:
            self._subject = subject
            self.query_one(Static).update(body)
            self.scroll_home(animate=False, immediate=True)

    def turn_page(self, direction: int) -> None:
        """Scroll by a page, less a line to read on from."""
        lines = direction * max(1, self.size.height - 1)
        self.scroll_relative(y=lines, animate=False, immediate=True)
