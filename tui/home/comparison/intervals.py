"""The two lists of a measurement: its table, and a bar for each interval."""

from collections.abc import Sequence
from typing import NamedTuple

from textual.content import Content

from coachbox.runlog.intervals import Interval
from coachbox.runlog.reading.formatting import short_count
from coachbox.runlog.records.scoreboard import (
    PolicyScore,
    Scoreboard,
    figure_words,
    interval_words,
    seconds_words,
)
from coachbox.tui.home.cursor import Menu
from coachbox.tui.home.wording import short_name
from coachbox.tui.widgets import costs
from coachbox.tui.widgets.rows import Rows
from coachbox.tui.widgets.words import MUTED, VERDICT_COLOURS

_STATES = {"budget": "out of budget", "skipped": "not measured"}
_COLUMNS = (7, 18, 5, 7, 6, 9)
_MOST_SPARE = 4
_GAP_WIDTH = 21
_LONGEST_NAME = 40


class ComparisonRow(NamedTuple):
    mark: PolicyScore
    total: int
    live: bool
    name_width: int


def name_width(board: Scoreboard, width: int) -> int:
    longest = max(len("policy"), *(Content(mark.name).cell_length for mark in board.marks))
    return max(6, min(longest, _LONGEST_NAME, width - sum(_COLUMNS)))


def headings(board: Scoreboard, names: int, width: int) -> Content:
    titles = (board.figure, "95% interval", "won", "time", "calls", "cost")
    return Content.styled(" " + "policy".ljust(names) + _cells(titles, width - names), MUTED)


class ComparisonTable(Menu[ComparisonRow]):
    def describe(self, row: ComparisonRow, width: int) -> Content:
        mark = row.mark
        if mark.state == "finished":
            state = interval_words(mark.interval)
        elif mark.state in ("waiting", "measuring") and not row.live:
            state = "cancelled"
        elif mark.state == "measuring":
            state = f"{mark.done:,} of {row.total:,}"
        else:
            state = _STATES.get(mark.state, mark.state)
        began = mark.state not in ("waiting", "skipped")
        spent = (seconds_words(mark.seconds), short_count(mark.usage.llm_calls))
        cells = _cells(
            (
                figure_words(mark.mean),
                state,
                "-" if mark.won is None else f"{mark.won:.0%}",
                *((*spent, costs.cost(mark.usage)) if began else "---"),
            ),
            width - row.name_width,
        )
        colour = {"finished": "", "measuring": "$primary", "failed": "$error", "budget": "$warning"}
        return _name(mark, row.name_width) + Content.styled(cells, colour.get(mark.state, MUTED))


class Bar(NamedTuple):
    """One policy's interval on the scale of all."""

    mark: PolicyScore
    mean: float | None
    interval: Interval | None
    scale: Interval
    origin: float | None
    """Where the selected policy's mean lies."""
    selected: str
    name_width: int


def bars_of(board: Scoreboard, selected: PolicyScore, names: int, *, paired: bool) -> list[Bar]:
    """With `paired`, of each one's difference from the selected policy."""
    origin = 0.0 if paired and selected.mean is not None else selected.mean
    spans: list[tuple[float | None, Interval | None]] = []
    for mark in board.marks:
        if not paired:
            spans.append((mark.mean, mark.interval))
        elif gap := mark.gaps.get(selected.name):
            spans.append((gap.mean, gap.interval))
        else:
            spans.append((origin if mark is selected else None, None))
    ends = [end for mean, span in spans if mean is not None for end in (mean, *(span or ()))]
    scale = (min(ends, default=0), max(ends, default=0))
    return [
        Bar(mark, *span, scale, origin, selected.name, names)
        for mark, span in zip(board.marks, spans, strict=True)
    ]


def axis(bars: Sequence[Bar], width: int, *, paired: bool) -> Content:
    """The ends of the scale, above the bars."""
    if all(bar.mean is None for bar in bars):
        return Content.styled(" A bar appears as each policy is done.", MUTED)
    first = bars[0]
    low, high = (figure_words(end, "+" * paired) for end in first.scale)
    ends = low + high.rjust(_bar_width(first, width) - len(low))
    return Content.styled(" " * (first.name_width + 3) + ends + "difference".rjust(12), MUTED)


class Bars(Rows[Bar]):
    DEFAULT_CSS = "Bars { scrollbar-gutter: stable; scrollbar-size-vertical: 0; }"

    def describe(self, row: Bar, width: int) -> Content:
        name = _name(row.mark, row.name_width).pad_right(2)
        if row.mean is None:
            return name
        length, (low, high) = _bar_width(row, width), row.scale

        def place(value: float) -> int:
            return round((value - low) / (high - low) * (length - 1)) if high > low else length // 2

        cells = [" "] * length
        if row.origin is not None:
            cells[place(row.origin)] = "┊"
        left, right = map(place, row.interval or (row.mean, row.mean))
        cells[left : right + 1] = "━" * (right + 1 - left)
        cells[place(row.mean)] = "●"
        gap = row.mark.gaps.get(row.selected)
        colour = VERDICT_COLOURS.get(gap.verdict, "$primary") if gap else "$accent"
        bar = Content.styled("".join(cells), MUTED).stylize(colour, left, right + 1)
        words = f"{figure_words(gap.mean, '+'):>8} {gap.verdict}" if gap else ""
        return name + bar + Content.styled(words, colour)


def _bar_width(bar: Bar, width: int) -> int:
    return max(3, width - bar.name_width - 2 - _GAP_WIDTH)


def _name(mark: PolicyScore, width: int) -> Content:
    return short_name(mark.name, width).truncate(width, pad=True)


def _cells(texts: Sequence[str], room: int) -> str:
    spare = min(_MOST_SPARE, max(0, room - sum(_COLUMNS)) // len(_COLUMNS))
    return "".join(f" {text}".rjust(own + spare) for text, own in zip(texts, _COLUMNS, strict=True))
