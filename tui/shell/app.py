"""What every coachbox app does, whatever it shows."""

from typing import TypeVar

from textual.app import App

from coachbox.tui.shell.themes import DARK, LIGHT

Result = TypeVar("Result")


class Shell(App[Result]):
    """Themes, help, the palette, and what a poor or a lost terminal needs."""

    ENABLE_COMMAND_PALETTE = False
    TITLE = "coachbox"
    CSS = """
    .pane {
        border-top: solid $border-blurred;
        border-title-color: $foreground;
        border-title-style: bold;
    }
    """

    def __init__(self) -> None:
        super().__init__()
        for theme in (DARK, LIGHT):
            self.register_theme(theme)
        self.theme = DARK.name
