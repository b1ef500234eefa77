"""Text as rows: wrapped, with matches marked."""

import time
from collections.abc import Iterator

from rich.cells import cell_len
from textual.content import Content, Span

from coachbox.runlog.records.events import Level
from coachbox.tui.logs.text.pattern import Pattern
from coachbox.tui.widgets.words import LEVEL_STYLES, MUTED

MATCH = "bold reverse $accent"
_SPACE = Content(" ")
_MARKS = {"info": " ", "warning": "!", "error": "✗"}


def clock(moment: float, form: str = "%H:%M:%S") -> str:
    try:
        return time.strftime(form, time.localtime(moment))
    except (OverflowError, OSError, ValueError):
        return "??:??:??"


def margin(moment: float | None, level: Level) -> Content:
    """The time, and a mark that tells the level without colour."""
    stamp = "" if moment is None else f"{clock(moment)} "
    return Content.assemble((stamp, MUTED), (f"{_MARKS[level]} ", LEVEL_STYLES[level]))


def fit(text: str, width: int) -> str:
    """Pad or cut text to exactly this many cells."""
    return Content(text).truncate(max(0, width), ellipsis=True, pad=True).plain


def marked(text: str, style: str, pattern: Pattern | None) -> Content:
    """Printable text in a style, with the pattern's matches highlighted."""
    matches = [Span(start, end, MATCH) for start, end in pattern.spans(text)] if pattern else []
    return Content(text, matches).stylize_before(style)


def wrapped(
    text: str, width: int, style: str = "", pattern: Pattern | None = None, head: Content = _SPACE
) -> list[Content]:
    """Wrap printable text after `head`, and indent the other rows to clear it."""
    whole, indent = marked(text.expandtabs(4), style, pattern), Content(" " * len(head))
    breaks = enumerate(_breaks(whole.plain, max(2, width - len(head))))
    return [(indent if row else head) + whole[start:end] for row, (start, end) in breaks]


def _breaks(text: str, width: int) -> Iterator[tuple[int, int]]:
    """The start and end of each row. `Content.wrap` takes several times as long."""
    start = 0
    for line in text.split("\n"):
        end = start + len(line)
        while (stop := start + _fitting(text[start : min(end, start + width)], width)) < end:
            space = text.rfind(" ", start + width // 4, stop + 1)
            yield start, stop if space < 0 else space
            start = stop if space < 0 else space + 1
        yield start, end
        start = end + 1


def _fitting(text: str, width: int) -> int:
    """How many characters fit."""
    while not text.isascii() and len(text) > 1 and (over := cell_len(text) - width) > 0:
        text = text[: -((over + 1) // 2)]
    return len(text)
