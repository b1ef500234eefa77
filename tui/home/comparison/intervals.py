"""The two lists of a measurement: its table, and a bar for each interval."""

from collections.abc import Sequence

from textual.content import Content

from coachbox.runlog.reading.formatting import short_count
from coachbox.runlog.records.scoreboard import (
    PolicyScore,
    Scoreboard,
    figure_words,
    interval_words,
    seconds_words,
)
from coachbox.tui.home.wording import short_name
from coachbox.tui.widgets import costs
from coachbox.tui.widgets.words import MUTED, VERDICT_COLOURS

_STATES = {"budget": "out of budget", "skipped": "not measured"}
_COLOURS = {"finished": "", "measuring": "$primary", "failed": "$error", "budget": "$warning"}
_COLUMNS = (7, 18, 5, 7, 6, 9)
_MOST_SPARE = 4
_GAP_WIDTH = 21
_LONGEST_NAME = 40


def name_width(board: Scoreboard, width: int) -> int:
    longest = max(len("policy"), *(Content(mark.name).cell_length for mark in board.marks))
    return max(6, min(longest, _LONGEST_NAME, width - sum(_COLUMNS)))


def headings(board: Scoreboard, names: int, width: int) -> Content:
    titles = (board.figure, "95% interval", "won", "time", "calls", "cost")
    return Content.styled(" " + "policy".ljust(names) + _cells(titles, width - names), MUTED)


def table_row(board: Scoreboard, names: int, live: bool, mark: PolicyScore, width: int) -> Content:
    """One policy's figures, or its progress. `names` is the width of the first column."""
    if mark.state == "finished":
        state = interval_words(mark.interval)
    elif mark.state in ("waiting", "measuring") and not live:
        state = "cancelled"
    elif mark.state == "measuring":
        state = f"{mark.done:,} of {board.count:,}"
    else:
        state = _STATES.get(mark.state, mark.state)
    spent = [seconds_words(mark.seconds), short_count(mark.usage.llm_calls), costs.cost(mark.usage)]
    if mark.state in ("waiting", "skipped"):
        spent = ["-"] * len(spent)
    won = "-" if mark.won is None else f"{mark.won:.0%}"
    cells = _cells([figure_words(mark.mean), state, won, *spent], width - names)
    return _name(mark, names) + Content.styled(cells, _COLOURS.get(mark.state, MUTED))


class IntervalBars:
    """Each policy's interval on one scale, or with `paired` its difference from the selected."""

    def __init__(self, board: Scoreboard, selected: PolicyScore, names: int, paired: bool) -> None:
        self._selected, self._names, self._sign = selected.name, names, "+" if paired else ""
        self._origin = 0.0 if paired and selected.mean is not None else selected.mean
        self._spans: dict[str, tuple[float, float, float]] = {}
        """By policy: the interval's low end, the mean, and the high end."""
        for mark in board.marks:
            shown = mark.gaps.get(selected.name) if paired else mark
            if shown and shown.mean is not None:
                low, high = shown.interval or (shown.mean, shown.mean)
                self._spans[mark.name] = (low, shown.mean, high)
            elif mark is selected and self._origin is not None:
                self._spans[mark.name] = (0, 0, 0)
        ends = [end for span in self._spans.values() for end in span]
        self._scale = (min(ends, default=0), max(ends, default=0))

    def axis(self, width: int) -> Content:
        """The ends of the scale, to go above the bars."""
        if not self._spans:
            return Content.styled(" A bar appears as each policy is done.", MUTED)
        low, high = (figure_words(end, self._sign) for end in self._scale)
        ends = low + high.rjust(self._length(width) - len(low))
        return Content.styled(" " * (self._names + 3) + ends + "difference".rjust(12), MUTED)

    def row(self, mark: PolicyScore, width: int) -> Content:
        name = _name(mark, self._names).pad_right(2)
        if mark.name not in self._spans:
            return name
        length, (low, high) = self._length(width), self._scale

        def place(value: float) -> int:
            return round((value - low) / (high - low) * (length - 1)) if high > low else length // 2

        cells = [" "] * length
        if self._origin is not None:
            cells[place(self._origin)] = "┊"
        left, middle, right = map(place, self._spans[mark.name])
        cells[left : right + 1] = "━" * (right + 1 - left)
        cells[middle] = "●"
        gap = mark.gaps.get(self._selected)
        colour = VERDICT_COLOURS.get(gap.verdict, "$primary") if gap else "$accent"
        bar = Content.styled("".join(cells), MUTED).stylize(colour, left, right + 1)
        words = f"{figure_words(gap.mean, '+'):>8} {gap.verdict}" if gap else ""
        return name + bar + Content.styled(words, colour)

    def _length(self, width: int) -> int:
        return max(3, width - self._names - 2 - _GAP_WIDTH)


def _name(mark: PolicyScore, width: int) -> Content:
    return short_name(mark.name, width).truncate(width, pad=True)


def _cells(texts: Sequence[str], room: int) -> str:
    spare = min(_MOST_SPARE, max(0, room - sum(_COLUMNS)) // len(_COLUMNS))
    return "".join(f" {text}".rjust(own + spare) for text, own in zip(texts, _COLUMNS, strict=True))
