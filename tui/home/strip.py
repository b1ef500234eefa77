"""The line above a run's screens: the live and open runs, and what they have spent."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from textual.content import Content
from textual.geometry import Size

from coachbox.tui.home.entry import RunEntry
from coachbox.tui.home.wording import STATES, progress_of, short_name, total_cost
from coachbox.tui.widgets.lines import Lines
from coachbox.tui.widgets.words import MUTED, key_hint

_NAME_WIDTHS = (32, 24, 18, 14)
_WIDTH_TO_NAME = 116


@dataclass(frozen=True)
class RunTabs:
    """The runs that `<` and `>` turn through: those live or opened since the TUI began."""

    entries: tuple[RunEntry, ...] = ()
    current: Path | None = None
    """The path of the run on the screen, or None on the list of runs."""
    callers: tuple[RunEntry, ...] = ()
    """The runs that want a rating and are not on the screen."""


class RunStrip(Lines):
    """A tab for each run. It is hidden while there is one run and none wants a rating."""

    DEFAULT_CSS = "RunStrip { height: 1; display: none; padding: 0 1; background: $panel; }"

    def on_mount(self) -> None:
        self.watch(self.app, "run_tabs", self._show)

    def _show(self, run_tabs: RunTabs) -> None:
        self.display = len(run_tabs.entries) > 1 or bool(run_tabs.callers)
        if self.display:
            self.draw(_line, run_tabs)


def _line(size: Size, run_tabs: RunTabs) -> list[Content]:
    """The tabs get the room that the call for a rating and the total cost leave."""
    notes = [rating_call(run_tabs.callers, size.width)] if run_tabs.callers else []
    if total := total_cost(run_tabs.entries):
        notes.append(Content.assemble(("total ", MUTED), (total, "bold")))
    right = Content("  ").join(notes)
    room = max(0, size.width - right.cell_length)
    return [_tabs(run_tabs, room - 1).truncate(room, pad=True) + right]


def rating_call(callers: Sequence[RunEntry], width: int) -> Content:
    """The notice that runs want a rating, led by the key that goes to them."""
    if len(callers) > 1:
        words = Content(f"{len(callers)} runs want a rating")
    elif width < _WIDTH_TO_NAME:
        words = Content("rating wanted")
    else:
        words = short_name(callers[0].name, width // 6) + " wants a rating"
    return Content.assemble(" ! ", words, " ").stylize("bold $background on $accent")


def _tabs(run_tabs: RunTabs, room: int) -> Content:
    """Every run's tab with the longest names that fit, or else those around the current."""
    entries = run_tabs.entries
    if len(entries) < 2:
        return Content()
    here = next((n for n, entry in enumerate(entries) if entry.path == run_tabs.current), 0)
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
            *(_tab(entry, name_width, entry.path == run_tabs.current) for entry in shown),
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
