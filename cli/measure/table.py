"""A scoreboard as plain columns, and as JSON lines."""

import textwrap
from collections.abc import Iterator, Sequence

from coachbox.runlog.reading.formatting import short_count
from coachbox.runlog.records.scoreboard import (
    PolicyScore,
    Scoreboard,
    figure_words,
    interval_words,
    seconds_words,
)
from coachbox.trainers.evaluation.comparison.comparison import reference_of
from coachbox.tui.widgets.costs import cost

WIDTH = 80
_STATES = {"budget": "out of budget", "failed": "failed", "measuring": "interrupted"}


def table_lines(board: Scoreboard) -> Iterator[str]:
    """A row for each policy, and under the same columns how each differs from the first."""
    yield from textwrap.wrap(board.subject, WIDTH, break_long_words=False)
    header = ["POLICY", board.figure.upper(), "95% INTERVAL", "WON", "TIME", "CALLS", "COST"]
    rows = [header, *map(_cells, board.marks)]
    if all(mark.won is None for mark in board.marks):
        rows = [row[:3] + row[4:] for row in rows]
    first = reference_of(board)
    gaps = [(m.name, m.gaps[first]) for m in board.marks if first in m.gaps]
    paired = [
        [name, figure_words(gap.mean, "+"), interval_words(gap.interval, "+")] for name, gap in gaps
    ]
    widths = [
        max(len(row[place]) for row in rows + paired if place < len(row))
        for place in range(len(rows[0]))
    ]
    widths[0] = min(widths[0], WIDTH - sum(width + 2 for width in widths[1:]))
    for row in rows:
        yield from _lines(row, widths)
    if paired:
        yield ""
        heading = f"Difference from {first}, {board.pairing}"
        yield from textwrap.wrap(heading, WIDTH, break_long_words=False, break_on_hyphens=False)
    for row, (_, gap) in zip(paired, gaps, strict=True):
        yield from _lines(row, widths, gap.verdict)


def _cells(mark: PolicyScore) -> list[str]:
    known = mark.state == "finished"
    return [
        mark.name,
        figure_words(mark.mean),
        interval_words(mark.interval) if known else _STATES.get(mark.state, "not measured"),
        "-" if mark.won is None else f"{mark.won:.0%}",
        seconds_words(mark.seconds) if mark.seconds else "-",
        short_count(mark.usage.llm_calls),
        cost(mark.usage),
    ]


def _lines(row: Sequence[str], widths: Sequence[int], end: str = "") -> Iterator[str]:
    """A name that is too long gets a line of its own, as in `df`, so that none is shortened."""
    name, *cells = row
    if len(name) > widths[0]:
        yield name
        name = ""
    yield "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), end]).rstrip()
