"""The line above a run's screens: the runs at hand, and what they have spent."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from textual.content import Content
from textual.widget import Widget

from coachbox.tui.home.entry import RunEntry
from coachbox.tui.home.wording import STATES, progress_of, short_name, total_cost
from coachbox.tui.widgets.words import MUTED, key_hint

_NAME_WIDTHS = (32, 24, 18, 14)
_WIDTH_TO_NAME = 116


@dataclass(frozen=True)
class AtHand:
    """The runs that `<` and `>` turn through: those live or opened since the TUI began."""

    entries: tuple[RunEntry, ...] = ()
    current: Path | None = None
    """None on the list of runs."""
    callers: tuple[RunEntry, ...] = ()
    """Those that want a rating, and are not on the screen."""


class RunStrip(Widget):
    """It takes no row while there is one run and nothing to say."""

    DEFAULT_CSS = """
    RunStrip { height: 1; display: none; padding: 0 1; background: $panel; text-wrap: nowrap; }
    """

    _at_hand = AtHand()
    _line = Content()

    def on_mount(self) -> None:
        if hasattr(self.app, "at_hand"):  # The apps that play and replay have no runs.
            self.watch(self.app, "at_hand", self._show)

    def _show(self, at_hand: AtHand) -> None:
        self._at_hand = at_hand
        self.display = len(at_hand.entries) > 1 or bool(at_hand.callers)
        if self.display and not strip_line(at_hand, self.size.width).is_same(self._line):
            self.refresh()

    def render(self) -> Content:
        self._line = strip_line(self._at_hand, self.size.width)
        return self._line


def strip_line(at_hand: AtHand, width: int) -> Content:
    """The call and the total always fit. The runs get what is left."""
    notes = [rating_call(at_hand.callers, width)] if at_hand.callers else []
    if total := total_cost(at_hand.entries):
        notes.append(Content.assemble(("total ", MUTED), (total, "bold")))
    right = Content("  ").join(notes)
    room = max(0, width - right.cell_length)
    return _tabs(at_hand, room - 1).truncate(room, pad=True) + right


def rating_call(callers: Sequence[RunEntry], width: int) -> Content:
    """It begins with the key that answers it. A narrow line has no room for a name."""
    if len(callers) > 1:
        words = Content(f"{len(callers)} runs want a rating")
    elif width < _WIDTH_TO_NAME:
        words = Content("rating wanted")
    else:
        words = short_name(callers[0].name, width // 6) + " wants a rating"
    return Content.assemble(" ! ", words, " ").stylize("bold $background on $accent")


def _tabs(at_hand: AtHand, room: int) -> Content:
    """All of them with the longest names that fit, or else as many as fit around the current."""
    entries = at_hand.entries
    if len(entries) < 2:
        return Content()
    here = next((n for n, entry in enumerate(entries) if entry.path == at_hand.current), 0)
    most = min(len(entries), max(1, room // 8))
    tries = [(most, width) for width in _NAME_WIDTHS]
    tries += [(count, _NAME_WIDTHS[-1]) for count in range(most - 1, 0, -1)]
    for count, name_width in tries:
        first = max(0, min(here - count // 2, len(entries) - count))
        shown = entries[first : first + count]
        after = len(entries) - first - count
        line = Content.assemble(
            key_hint("<"),
            (f" +{first}" if first else "", MUTED),
            *(_tab(entry, name_width, entry.path == at_hand.current) for entry in shown),
            (f"+{after} " if after else "", MUTED),
            key_hint(">"),
        )
        if line.cell_length <= room:
            return line
    return Content.assemble(key_hint("<"), f" {len(entries)} runs ", key_hint(">"))


def _tab(entry: RunEntry, name_width: int, is_current: bool) -> Content:
    mark, _, style = STATES[entry.state]
    progress = progress_of(entry) if entry.alive and name_width > _NAME_WIDTHS[-1] else ""
    label = Content.assemble(
        (mark, style), " ", short_name(entry.name, name_width), (progress and f" {progress}", MUTED)
    )
    if is_current:
        return Content.assemble("[", label, "]").stylize_before("bold on $background")
    return label.pad(1, 1)
