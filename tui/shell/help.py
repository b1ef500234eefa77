"""The list of the keys in force."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Static

from coachbox.tui.widgets.dialogs import Dialog
from coachbox.tui.widgets.key_bar import KeyBar
from coachbox.tui.widgets.words import MUTED, title

_KEYS, _MOST_ROWS = 9, 24
_SCROLLS = {"up": -1, "down": 1, "pageup": -10, "pagedown": 10}


class Key(NamedTuple):
    """One thing that can be done now."""

    group: str
    keys: tuple[str, ...]
    """The keys as they are shown."""
    meaning: str
    enabled: bool = True
    detail: str = ""
    press: str | None = None
    """The key by Textual's name, if a single one does it."""


def keys_in_force(screen: Screen[Any]) -> list[Key]:
    """List a screen's keys, then the app's, without Textual's scrolling and editing keys."""
    app = screen.app
    active = [
        one
        for one in screen.active_bindings.values()
        if one.binding.description and not one.binding.system and _is_ours(one.node, one.binding)
    ]
    keys = []
    for (node, meaning), run in groupby(active, lambda one: (one.node, one.binding.description)):
        alike = list(run)
        first, group = alike[0], "Anywhere" if node is app else "Here"
        shown = tuple(dict.fromkeys(app.get_key_display(one.binding) for one in alike))
        single = len({one.binding.action for one in alike}) == 1
        press = first.binding.key if single else None
        keys.append(Key(group, shown, meaning, first.enabled, first.tooltip, press))
    if any(key.group == "Here" for key in keys):
        return keys
    # Play's screens read their keys themselves, and name them only in their bars.
    hints = [hint for bar in screen.query(KeyBar) for hint in bar.hints if hint[2] is not False]
    here = [Key("Here", (key,), label, bool(allowed)) for key, label, allowed in hints]
    return [key for key in here if key.keys != ("q",)] + keys


def _is_ours(node: object, binding: Binding) -> bool:
    return any(
        (declared.key, declared.action) == (binding.key, binding.action)
        for kind in type(node).__mro__
        if kind.__module__.startswith("coachbox.")
        for declared in Binding.make_bindings(vars(kind).get("BINDINGS", ()))
    )


class Help(Dialog[None]):
    """Lists the keys. Any key but those that scroll closes it, and does nothing else."""

    DEFAULT_CSS = """
    Help {
        & > VerticalScroll {
            width: auto;
            height: auto;
            max-height: 100%;
            scrollbar-size-vertical: 1;
        }
        & Static { width: auto; text-wrap: nowrap; }
    }
    """

    def __init__(self, keys: Sequence[Key]) -> None:
        super().__init__()
        self._lines: list[Content] = []
        for group, members in groupby(keys, lambda key: key.group):
            self._lines += [Content.styled(f" {group}", "bold"), *map(_line, members)]

    def compose(self) -> ComposeResult:
        box = VerticalScroll(Static(self._columns()), can_focus=False, classes="dialog")
        box.border_title = title("Keys", "dim ones don't apply now")
        box.border_subtitle = title("", "↑↓ scroll, and any other key closes")
        yield box

    def on_resize(self) -> None:
        self.query_one(Static).update(self._columns())

    def on_key(self, event: events.Key) -> None:
        event.stop()
        event.prevent_default()
        if lines := _SCROLLS.get(event.key):
            self.query_one(VerticalScroll).scroll_relative(y=lines, animate=False)
        elif self.is_current:
            self.dismiss()

    def _columns(self) -> Content:
        """Lay the keys out in the fewest columns that show them all, or as many as fit."""
        width, height = self.app.size
        for count in range(-(-len(self._lines) // max(1, min(height - 2, _MOST_ROWS))), 0, -1):
            rows = -(-len(self._lines) // count)
            columns = [self._lines[top : top + rows] for top in range(0, len(self._lines), rows)]
            widths = [max(line.cell_length for line in column) + 1 for column in columns]
            if sum(widths) <= width - 3:
                break
        return Content("\n").join(
            Content().join(
                line.truncate(room, pad=True)
                for line, room in zip(self._lines[row::rows], widths, strict=False)
            )
            for row in range(rows)
        )


def _line(key: Key) -> Content:
    keys = [one for one in key.keys if not (one.isupper() and one.lower() in key.keys)]
    shown = " ".join(keys) if len(" ".join(keys)) <= _KEYS else keys[0]
    line = Content.assemble((f" {shown:>{_KEYS}} ", "bold $accent"), key.meaning)
    return line if key.enabled else Content.styled(line.plain, f"dim {MUTED}")
