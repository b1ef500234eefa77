"""The line under a list: where the cursor is, and what the search is doing."""

from collections.abc import Sequence

from coachbox.runlog.reading.formatting import counted
from coachbox.tui.logs.entries import EntryList
from coachbox.tui.logs.text.canvas import Span, TextCanvas, TextRow
from coachbox.tui.logs.text.typeset import clock, fit


class StatusLine(TextCanvas):
    """When room is short, the date goes first, and then the end of the remark."""

    DEFAULT_CSS = "StatusLine { height: 1; padding: 0 1; background: $surface; }"

    _mode: Span = ("", "")
    _remark: Span = ("", "")
    _date = _place = ""

    def show(self, mode: Span, remark: Span, entries: EntryList, noun: str) -> None:
        entry = entries.entry
        self._mode, self._remark, self._place = mode, remark, _place(entries, noun)
        self._date = clock(entry.time, "%Y-%m-%d") if entry and entry.time is not None else ""
        self.redraw()

    def rows(self, width: int, height: int) -> Sequence[TextRow]:
        (remark, ink), right = self._remark, f"  {self._date}  {self._place}"
        room = width - len(self._mode[0]) - 2
        if len(remark) + len(right) > room:
            right = f"  {self._place}"
        middle = "  " + fit(remark, max(0, room - len(right)))
        return [TextRow((self._mode, (middle, ink), (right, "muted")))]


def _place(entries: EntryList, noun: str) -> str:
    window, entry = entries.window, entries.entry
    if entries.searching:
        return f"searched {window.searched:.0%}"
    if not entry:
        return ""
    if window.holds_all:
        number = window.numbers.index(entries.cursor) + 1
        return f"{number:,} of {counted(len(window.numbers), noun)}"
    return f"{window.share_before(entry):.0%} through"
