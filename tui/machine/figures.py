"""Sizes, shares and their pictures."""

from collections.abc import Mapping, Sequence

from textual.content import Content

from coachbox.runlog.stopwatch import PAUSED
from coachbox.tui.widgets.words import bar, column_chart

NEARLY_FULL = 0.9


def size(count: float, *, like: float | None = None) -> str:
    """Bytes in binary units. With `like`, only the number, in the unit that `like` gets."""
    whole = count if like is None else like
    power = 4 if whole >= 1000 * 2**30 else 3 if whole >= 1000 * 2**20 else 2
    value = count / 1024**power
    number = f"{value:.0f}" if value >= 99.95 or power == 2 else f"{value:.1f}"
    return number if like is not None else f"{number} {'MGT'[power - 2]}iB"


def fill(used: int, total: int) -> str:
    return f"{size(used, like=total)} of {size(total)}"


def percent(share: float) -> str:
    """A share as a percentage. Only exactly zero is shown as 0%."""
    return "<1%" if 0 < share < 0.01 else f"{share:.0%}"


def gauge(share: float, width: int, colour: str = "$primary") -> Content:
    """A bar whose filled part differs from the rest in shape as well as in colour."""
    filled = max(share >= 0.005, round(min(1.0, share) * width))
    return bar(filled, width, colour, "█·")


def history(percents: Sequence[int | None], width: int, height: int) -> list[Content]:
    """Rows of columns on a scale from 0 to 100, one for each reading, the latest at the right."""
    shown = percents[-width:] if width > 0 else ()
    eighths = [0 if one is None else max(1, round(one * height * 8 / 100)) for one in shown]
    rows = column_chart(eighths, height)
    return [Content.styled(row.rjust(width), "$secondary") for row in rows]


def work_shares(seconds: Mapping[str, float]) -> dict[str, float]:
    """Each kind of work's share of the time, the largest first. A pause is not work."""
    work = {name: time for name, time in seconds.items() if name != PAUSED and time > 0}
    total = sum(work.values())
    return {name: work[name] / total for name in sorted(work, key=lambda name: -work[name])}
