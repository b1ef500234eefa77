"""The line under a list: where the cursor is, and what the search is doing."""

from textual.content import Content
from textual.geometry import Size

from coachbox.runlog.reading.formatting import counted
from coachbox.tui.logs.entries import EntryList
from coachbox.tui.logs.text.typeset import clock, fit
from coachbox.tui.widgets.words import MUTED


def status_line(
    size: Size, mode: tuple[str, str], remark: tuple[str, str], entries: EntryList, noun: str
) -> list[Content]:
    """The status line. `mode` and `remark` are each a text and a style."""
    (words, style), entry, place = remark, entries.entry, _place(entries, noun)
    date = clock(entry.time, "%Y-%m-%d") if entry and entry.time is not None else ""
    room, right = size.width - len(mode[0]) - 2, f"  {date}  {place}"
    if len(words) + len(right) > room:
        right = f"  {place}"
    return [Content.assemble(mode, "  ", (fit(words, room - len(right)), style), (right, MUTED))]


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
