"""Sizes and shares, as the line and the screen both show them."""

from collections.abc import Mapping

from coachbox.runlog.stopwatch import PAUSED

NEARLY_FULL = 0.9


def size(count: float, *, like: float | None = None) -> str:
    """Bytes in binary units. With `like`, only the number, in the unit that `like` gets."""
    whole = count if like is None else like
    power = 4 if whole >= 1000 * 2**30 else 3 if whole >= 1000 * 2**20 else 2
    value = count / 1024**power
    number = f"{value:.0f}" if value >= 99.95 or power == 2 else f"{value:.1f}"
    return number if like is not None else f"{number} {'MGT'[power - 2]}iB"


def percent(share: float) -> str:
    """A share as a percentage. Only exactly zero is shown as 0%."""
    return "<1%" if 0 < share < 0.01 else f"{share:.0%}"


def work_shares(seconds: Mapping[str, float]) -> dict[str, float]:
    """Each kind of work's share of the time, the largest first. A pause is not work."""
    work = {name: time for name, time in seconds.items() if name != PAUSED and time > 0}
    total = sum(work.values())
    return {name: work[name] / total for name in sorted(work, key=lambda name: -work[name])}
