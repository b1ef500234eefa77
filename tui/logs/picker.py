"""Choosing one of a run's agents or roles."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import OptionList

from coachbox.tui.widgets.dialogs import Dialog
from coachbox.tui.widgets.words import one_line, titled


class NamePicker(Dialog[str]):
    """A list of names. It returns one, an empty one for all, or None if cancelled."""

    DEFAULT_CSS = """
    NamePicker {
        & OptionList, & OptionList:focus {
            width: 36;
            max-height: 80%;
            background-tint: transparent;
            scrollbar-size-vertical: 1;
        }
        & OptionList:focus > .option-list--option-highlighted {
            color: $accent;
            background: $surface;
            text-style: bold reverse;
        }
    }
    """
    BINDINGS = [Binding("escape", "dismiss", "Cancel")]

    def __init__(self, noun: str, names: Sequence[str], current: str | None) -> None:
        super().__init__()
        self._noun, self._names = noun, ["", *names]
        self._current = self._names.index(current) if current and current in names else 0

    def compose(self) -> ComposeResult:
        labels = (Content(one_line(name) or f"Every {self._noun}") for name in self._names)
        options = titled(OptionList(*labels, classes="dialog"), self._noun.capitalize())
        options.highlighted = self._current
        yield options

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._names[event.option_index])
