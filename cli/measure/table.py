"""A scoreboard as plain columns. Rich's tables would wrap or shorten a long name."""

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
    if all(score.won is None for score in board.marks):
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
        yield _line(row, widths)
    if paired:
        yield ""
        heading = f"Difference from {first}, {board.pairing}"
        yield from textwrap.wrap(heading, WIDTH, break_long_words=False, break_on_hyphens=False)
    for row, (_, gap) in zip(paired, gaps, strict=True):
        yield f"{_line(row, widths)}  {gap.verdict}"


def _cells(score: PolicyScore) -> list[str]:
    known = score.state == "finished"
    return [
        score.name,
        figure_words(score.mean),
        interval_words(score.interval) if known else _STATES.get(score.state, "not measured"),
        "-" if score.won is None else f"{score.won:.0%}",
        seconds_words(score.seconds) if score.seconds else "-",
        short_count(score.usage.llm_calls),
        cost(score.usage),
    ]


def aligned(row: Sequence[str], widths: Sequence[int]) -> str:
    """A name on the left, and figures on the right of their columns."""
    name, *cells = row
    return "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])


def _line(row: Sequence[str], widths: Sequence[int]) -> str:
    """A name that is too long gets a line of its own, as in `df`, so that none is shortened."""
    if len(row[0]) > widths[0]:
        return f"{row[0]}\n{aligned(['', *row[1:]], widths)}"
    return aligned(row, widths)
