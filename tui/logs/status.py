"""The line under a list: where the cursor is, and what the search is doing."""

from collections.abc import Sequence

from coachbox.tui.logs.canvas import Canvas, Row, Span
from coachbox.tui.logs.entries import EntryList
from coachbox.tui.logs.pattern import Pattern
from coachbox.tui.logs.typeset import clock, fit
from coachbox.tui.words import plural


class StatusLine(Canvas):
    """The place on the right gives way to what is said on the left."""

    DEFAULT_CSS = "StatusLine { height: 1; background: $surface; }"

    _left: Sequence[Span] = ()
    _right = ""

    def show(self, entries: EntryList, noun: str, pattern: Pattern, state: str, note: str) -> None:
        window, entry = entries.window, entries.entry
        if entries.range_from is not None:
            count = plural(len(entries.selected), noun)
            left = [(f"{count} selected", "key"), ("y copies, w writes a file", "muted")]
        elif entries.following:
            left = [("● Following", "good"), (f"run {state}", "muted")]
        else:
            left = [("○ Held", "strong"), ("End follows", "muted")]
        if pattern.problem:
            left[1] = (f"! The pattern {pattern.problem}: taken as plain text", "warning")
        elif note and entries.range_from is None:
            left[1] = (note, "warning")
        place = []
        if entries.searching:
            place.append(f"searched {window.searched:.0%}")
        elif entry and window.at_start and window.at_end:
            number = window.numbers.index(entries.cursor) + 1
            place.append(f"{number:,} of {plural(len(window.numbers), noun)}")
        elif entry:
            place.append(f"{window.share_before(entry):.0%} through")
        if entry and entry.time is not None:
            place.insert(0, clock(entry.time, "%Y-%m-%d"))
        self._left, self._right = [(f" {text} ", ink) for text, ink in left], "  ".join(place)
        self.redraw()

    def rows(self, width: int, height: int) -> Sequence[Row]:
        room = width - Row(tuple(self._left)).cells - 1
        right = self._right.rjust(room) if len(self._right) <= room else fit("", room)
        return [Row((*self._left, (right, "muted")))]
