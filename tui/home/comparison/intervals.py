"""The two lists of a measurement: its table, and a bar for each interval."""

from collections.abc import Sequence

from textual.content import Content

from coachbox.runlog.records.scoreboard import PolicyScore, Scoreboard
from coachbox.tui.home.comparison.wording import cells, figure_words, titles
from coachbox.tui.home.wording import short_name
from coachbox.tui.widgets.words import MUTED, VERDICT_COLOURS

_COLOURS = {"finished": "", "measuring": "$primary", "failed": "$error", "budget": "$warning"}
_COLUMNS = (7, 18, 5, 7, 6, 9)
_MOST_SPARE = 4
_GAP_WIDTH = 21
_LONGEST_NAME = 40


def name_width(scoreboard: Scoreboard, width: int) -> int:
    longest = max(len("policy"), *(Content(score.name).cell_length for score in scoreboard.scores))
    return max(6, min(longest, _LONGEST_NAME, width - sum(_COLUMNS)))


def headings(scoreboard: Scoreboard, names: int, width: int) -> Content:
    columns = _columns(titles(scoreboard), width - names)
    return Content.styled(" " + "policy".ljust(names) + columns, MUTED)


def table_row(count: int, names: int, live: bool, score: PolicyScore, width: int) -> Content:
    """One policy's figures, or how much of `count` it has done. `names` is their column's width."""
    cancelled = {"waiting": "cancelled", "measuring": "cancelled"}
    texts = cells(score, {"measuring": f"{score.done:,} of {count:,}"} if live else cancelled)
    if score.state in ("waiting", "skipped"):
        texts[-2:] = "-", "-"  # Its calls and their cost.
    colour = _COLOURS.get(score.state, MUTED)
    return _name(score, names) + Content.styled(_columns(texts, width - names), colour)


class IntervalBars:
    """Each policy's interval on one scale, or with `paired` its difference from the selected."""

    def __init__(
        self, scores: list[PolicyScore], selected: PolicyScore, names: int, paired: bool
    ) -> None:
        self._selected, self._names, self._sign = selected.name, names, "+" if paired else ""
        self._origin = 0.0 if paired and selected.mean is not None else selected.mean
        self._spans: dict[str, tuple[float, float, float]] = {}
        """By policy: the interval's low end, the mean, and the high end."""
        for score in scores:
            shown = score.gaps.get(selected.name) if paired else score
            if shown and shown.mean is not None:
                low, high = shown.interval or (shown.mean, shown.mean)
                self._spans[score.name] = (low, shown.mean, high)
            elif score is selected and self._origin is not None:
                self._spans[score.name] = (0, 0, 0)
        ends = [end for span in self._spans.values() for end in span]
        self._scale = (min(ends, default=0), max(ends, default=0))

    def axis(self, width: int) -> Content:
        """The ends of the scale, to go above the bars."""
        if not self._spans:
            return Content.styled(" A bar appears as each policy is done.", MUTED)
        low, high = (figure_words(end, self._sign) for end in self._scale)
        ends = low + high.rjust(self._length(width) - len(low))
        return Content.styled(" " * (self._names + 3) + ends + "difference".rjust(12), MUTED)

    def row(self, score: PolicyScore, width: int) -> Content:
        name = _name(score, self._names).pad_right(2)
        if score.name not in self._spans:
            return name
        length, (low, high) = self._length(width), self._scale

        def place(value: float) -> int:
            return round((value - low) / (high - low) * (length - 1)) if high > low else length // 2

        glyphs = [" "] * length
        if self._origin is not None:
            glyphs[place(self._origin)] = "┊"
        left, middle, right = map(place, self._spans[score.name])
        glyphs[left : right + 1] = "━" * (right + 1 - left)
        glyphs[middle] = "●"
        gap = score.gaps.get(self._selected)
        colour = VERDICT_COLOURS.get(gap.verdict, "$primary") if gap else "$accent"
        bar = Content.styled("".join(glyphs), MUTED).stylize(colour, left, right + 1)
        words = f"{figure_words(gap.mean, '+'):>8} {gap.verdict}" if gap else ""
        return name + bar + Content.styled(words, colour)

    def _length(self, width: int) -> int:
        return max(3, width - self._names - 2 - _GAP_WIDTH)


def _name(score: PolicyScore, width: int) -> Content:
    return short_name(score.name, width).truncate(width, pad=True)


def _columns(texts: Sequence[str], room: int) -> str:
    spare = min(_MOST_SPARE, max(0, room - sum(_COLUMNS)) // len(_COLUMNS))
    return "".join(f" {text}".rjust(own + spare) for text, own in zip(texts, _COLUMNS, strict=True))
