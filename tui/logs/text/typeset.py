"""Text as rows: wrapped, with matches marked."""

import time
from collections.abc import Iterator, Sequence

from rich.cells import cell_len, set_cell_size

from coachbox.runlog.records.events import Level
from coachbox.tui.logs.text.canvas import Span
from coachbox.tui.logs.text.pattern import Pattern

Spans = tuple[Span, ...]
INK_OF = {"info": "", "warning": "warning", "error": "error"}
_MARKS = {"info": " ", "warning": "!", "error": "✗"}


def clock(moment: float, form: str = "%H:%M:%S") -> str:
    try:
        return time.strftime(form, time.localtime(moment))
    except (OverflowError, OSError, ValueError):
        return "??:??:??"


def margin(moment: float | None, level: Level) -> Spans:
    """The time, and a mark that tells the level without colour."""
    mark = (f"{_MARKS[level]} ", INK_OF[level])
    return (mark,) if moment is None else ((f"{clock(moment)} ", "muted"), mark)


def fit(text: str, width: int) -> str:
    """Padded or cut to exactly this many cells."""
    if cell_len(text) <= width:
        return set_cell_size(text, width)
    return set_cell_size(text, width - 1) + "…" if width > 0 else ""


def marked(text: str, ink: str, pattern: Pattern) -> Spans:
    return _inked(text, 0, len(text), ink, pattern.spans(text))


def wrapped(text: str, width: int, ink: str = "", pattern: Pattern | None = None) -> list[Spans]:
    """Printable text in rows. A match is marked also where it runs over a row's end."""
    text = text.expandtabs(4)
    matches = pattern.spans(text) if pattern else []
    return [_inked(text, *row, ink, matches) for row in _breaks(text, max(2, width))]


def hanging(head: Spans, body: Sequence[Spans]) -> list[Spans]:
    """Rows that are indented to clear the head of the first."""
    indent = ((" " * sum(len(text) for text, _ in head), ""),)
    return [(indent if number else head) + row for number, row in enumerate(body)]


def _breaks(text: str, width: int) -> Iterator[tuple[int, int]]:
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


def _inked(text: str, start: int, end: int, ink: str, matches: list[tuple[int, int]]) -> Spans:
    spans = []
    for first, last in matches:
        first, last = max(first, start), min(last, end)
        if first < last:
            spans += [(text[start:first], ink), (text[first:last], "match")]
            start = last
    return (*spans, (text[start:end], ink))
