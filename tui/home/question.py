"""Asking before what costs money or can't be undone."""

from typing import ClassVar

from textual.binding import Binding, BindingType

from coachbox.tui.confirm import Confirm


class Question(Confirm, inherit_bindings=False):
    """Only y agrees, since Enter is the key that comes twice by accident here."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)", "Yes"),
        Binding("n,escape,ctrl+c", "dismiss(False)", "No"),
        Binding("q", "app.quit", "Quit"),
    ]
