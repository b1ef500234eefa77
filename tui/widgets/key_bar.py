"""A page's own keys, for which the footer has no room at 80 columns."""

from collections.abc import Sequence

from textual.content import Content
from textual.widget import Widget

from coachbox.tui.widgets.words import key_hint, one_line

Hint = tuple[str, str, bool | None]
"""A key, its label, and whether it applies: None dims it, and False hides it."""


class KeyBar(Widget):
    """Shows a status, and beside it as many keys as fit, from the first."""

    DEFAULT_CSS = "KeyBar { height: 1; background: $surface; text-wrap: nowrap; }"

    _shown: tuple[Sequence[Hint], str, str, bool] = ((), "", "", False)

    @property
    def hints(self) -> Sequence[Hint]:
        """All its keys, also those that do not fit."""
        return self._shown[0]

    def show(
        self, keys: Sequence[Hint], status: str, *, focused: bool = True, colour: str = "$warning"
    ) -> None:
        if (shown := (keys, status, colour, focused)) != self._shown:
            self._shown = shown
            self.refresh()

    def render(self) -> Content:
        keys, words, colour, focused = self._shown
        status = Content.styled(one_line(words), colour)
        bar, room = Content(), self.size.width - status.cell_length
        for key, label, allowed in keys:
            if allowed is not False:
                hint = key_hint(key, label, enabled=bool(allowed) and focused)
                if bar.cell_length + hint.cell_length + bool(status) > room:
                    break
                bar += hint.pad_right(2)
        return bar.truncate(max(0, room), pad=True) + status
