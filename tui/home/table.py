"""The list of runs: its columns, its orders and its filter."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from time import time
from typing import NamedTuple

from textual.content import Content
from textual.widget import Widget

from coachbox.runlog.reading.formatting import short_number
from coachbox.tui.home import wording
from coachbox.tui.home.cursor import Menu
from coachbox.tui.home.entry import RunEntry
from coachbox.tui.widgets.words import MUTED, VERDICT_COLOURS, one_line

_RANKS = {state: rank for rank, state in enumerate(wording.STATES)}
ORDERS: dict[str, Callable[[RunEntry], tuple[float | str, ...] | None]] = {
    "newest": lambda entry: (not entry.alive, -entry.created) if entry.run else None,
    "name": lambda entry: (entry.name.casefold(),),
    "state": lambda entry: (_RANKS[entry.state],),
    "trainer": lambda entry: (entry.trainer,) if entry.run else None,
    "done": lambda entry: None if entry.share is None else (-entry.share,),
    "score": lambda entry: None if entry.score is None else (-entry.score,),
    "cost": lambda entry: (-entry.view.usage.cost_usd,) if entry.view.usage else None,
}
"""Each one's key, or None for a run that has no such value."""


class Line(NamedTuple):
    entry: RunEntry
    marked: bool
    age: str


def line_of(entry: RunEntry, *, marked: bool) -> Line:
    return Line(entry, marked, age_of(entry.created) if entry.run else "")


def age_of(moment: float) -> str:
    """In one unit, so that a row is redrawn seldom."""
    seconds = max(0.0, time() - moment)
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= length:
            return f"{int(seconds // length)}{unit}"
    return "now"


def arranged(
    entries: Iterable[RunEntry], words: str, order: str, *, reverse: bool
) -> list[RunEntry]:
    """Those that match every word. A run without the order's value comes last either way."""
    wanted, key = words.casefold().split(), ORDERS[order]
    found = [entry for entry in entries if not wanted or _matches(entry, wanted)]
    found.sort(key=lambda entry: (-entry.created, entry.name))
    keyed = [(key(entry), entry) for entry in found]
    ranked = sorted((pair for pair in keyed if pair[0]), key=lambda p: p[0] or (), reverse=reverse)
    return [entry for _, entry in ranked] + [entry for value, entry in keyed if not value]


def _matches(entry: RunEntry, words: list[str]) -> bool:
    plan, state = entry.view.plan, wording.STATES[entry.state][1]
    told = (entry.name, entry.trainer, entry.state, state, plan.subject, *plan.models)
    text = " ".join(told).casefold() + " live" * entry.alive
    return all(word in text for word in words)


@dataclass(frozen=True)
class _Column:
    title: str
    width: int
    cell: Callable[[Line, int], Content | str]
    right: bool = False


def _name(line: Line, width: int) -> Content:
    mark = Content.styled("* " if line.marked else "  ", "bold $accent")
    name = wording.short_name(line.entry.name, width - 2)
    return mark + (name.stylize("$accent") if line.marked else name)


def _progress(line: Line, width: int) -> Content | str:
    words, share, length = wording.progress_of(line.entry), line.entry.share, width - 6
    if share is None or length < 1:
        return words
    filled, colour = int(share * length), "$primary" if line.entry.alive else MUTED
    bar = Content.assemble(("━" * filled, colour), ("─" * (length - filled), "$border-blurred"))
    return bar + words.rjust(5)


def _score(line: Line, width: int) -> Content | str:
    """That of an earlier policy is in brackets."""
    entry, latest = line.entry, line.entry.view.latest_score
    if entry.score is not None or latest is None:
        return wording.score_words(entry.score)
    return Content.styled(f"({short_number(latest.score)})", MUTED)


def _verdict(line: Line, width: int) -> Content | str:
    if (verdict := line.entry.view.verdict) is None:
        return ""
    return Content.styled(verdict if len(verdict) <= width else "noise", VERDICT_COLOURS[verdict])


def _trend(line: Line, width: int) -> Content:
    colour = "$primary" if line.entry.alive else "$secondary"
    return Content.styled(wording.sparkline(line.entry.curve, width), colour)


def _columns(width: int) -> tuple[list[_Column], int]:
    """Those that a width has room for, and the gap between them."""
    roomy, wide = width >= 96, width >= 116
    rest = [
        _Column("state", 12 if roomy else 11, lambda line, _: wording.state_of(line.entry)),
        _Column("trainer", 9, lambda line, _: one_line(line.entry.trainer)),
        _Column("done", 16 if wide else 5, _progress, right=True),
        _Column("score", 7, _score, right=True),
        _Column("verdict", 12 if wide else 7, _verdict),
        _Column("cost", 8, lambda line, _: wording.cost_of(line.entry), right=True),
        _Column("trend", 16 if wide else 12 if roomy else 8, _trend),
        _Column("age", 4, lambda line, _: Content.styled(line.age, MUTED), right=True),
    ]
    if not roomy:  # Whole names matter more, and mostly tell the trainer.
        dropped = ("trainer",) if width >= 70 else ("trainer", "cost", "trend", "age")
        rest = [column for column in rest if column.title not in dropped]
    gap = 1 + roomy
    name = _Column("name", max(8, width - sum(column.width + gap for column in rest)), _name)
    return [name, *rest], gap


def _fitted(cell: Content | str, column: _Column) -> Content:
    text = Content.assemble(cell).truncate(column.width, ellipsis=True)
    spare = column.width - text.cell_length
    return text.pad_left(spare) if column.right else text.pad_right(spare)


class RunTable(Menu[Line]):
    def describe(self, row: Line, width: int) -> Content:
        columns, gap = _columns(width)
        cells = (_fitted(column.cell(row, column.width), column) for column in columns)
        return Content(" " * gap).join(cells)


class Headings(Widget):
    """The columns' names. That of the order is underlined."""

    DEFAULT_CSS = "Headings { height: 1; padding: 0 2 0 1; color: $text-muted; text-wrap: nowrap; }"

    _order = ""

    def show(self, order: str) -> None:
        if order != self._order:
            self._order = order
            self.refresh()

    def render(self) -> Content:
        columns, gap = _columns(self.size.width)
        chosen = "age" if self._order == "newest" else self._order
        cells = []
        for column in columns:
            label = Content.styled(column.title, "underline" if column.title == chosen else "")
            cells.append(_fitted(label.pad_left(2 * (column.title == "name")), column))
        return Content(" " * gap).join(cells)
