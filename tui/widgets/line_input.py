"""A one-line text field."""

from textual.content import Content
from textual.widgets import Input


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
        """Show the field and focus it, with the text selected so that typing replaces it."""
        self.border_title = heading
        with self.prevent(Input.Changed):
            self.value = text
        self.display = True
        self.select_all()
        self.screen.set_focus(self)
