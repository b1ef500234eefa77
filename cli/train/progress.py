"""How far a run has come, in one line: for a log, or for a terminal that redraws it."""

import time
from collections import Counter
from collections.abc import Sequence

from coachbox.runlog import Follower, RunView
from coachbox.runlog.reading.formatting import (
    metric_label,
    pace_words,
    short_count,
    short_duration,
    short_number,
    usage_words,
)

_METRICS_IN_A_LINE = 2
_GAP = "  "


def log_line(view: RunView) -> str:
    """A line of progress for a log file, with exact numbers."""
    total, unit = view.plan.total_steps, view.plan.unit
    share = f" of {total:,} ({view.step / total:.0%})" if total else ""
    pace, eta, spent = _figures(view)
    parts = [f"{unit} {view.step:,}{share}", pace, eta, *_metrics(view), spent]
    return _GAP.join(filter(None, parts))


def live_lines(followers: Sequence[Follower], columns: int, rows: int) -> list[str]:
    """A line for each run that has a host, and a count if there are several. All of it fits."""
    columns -= 1  # Some terminals wrap on reaching the last column.
    if len(followers) == 1:
        return [_fitted(_live_parts(followers[0], columns), columns)]
    hosted = [one for one in followers if one.alive and one.state != "queued"][: max(0, rows - 2)]
    width = min(max((len(one.run.name) for one in hosted), default=0), columns // 3)
    lines = [
        _fitted([_end_of(one.run.name, width), *_live_parts(one, columns - width)], columns)
        for one in hosted
    ]
    states = Counter(one.state for one in followers)
    count = ", ".join(f"{number} {state}" for state, number in states.items())
    usages = [one.view.usage for one in followers if one.view.usage]
    cost = sum(usage.cost_usd for usage in usages)
    at_least = "at least " if any(usage.unpriced_calls for usage in usages) else ""
    spent = f"{at_least}${cost:.4f} in all" if cost else ""
    return [*lines, _fitted([f"{len(followers)} runs: {count}", spent], columns)]


def _live_parts(follower: Follower, columns: int) -> list[str]:
    """The parts of a run's live line, most important first."""
    view, state = follower.view, follower.state
    total, parts = view.plan.total_steps, []
    if total:
        share, length = min(1, view.step / total), 20 if columns >= 110 else 10
        parts.append(f"[{'#' * int(share * length):-<{length}}] {int(share * 100):>3}%")
    steps = f"{view.plan.unit} {short_count(view.step)}"
    steps += f" of {short_count(total)}" if total else ""
    pace, eta, spent = _figures(view)
    if state == "running":
        return [*parts, eta, steps, view.detail, pace, spent, *_metrics(view)]
    # An ETA would be a guess here, and a clock shows that the wait is being watched.
    waited = time.time() - (view.updated or follower.run.manifest.created)
    doing_what = f"waiting {view.detail}" if state == "waiting" else view.detail or state
    return [*parts, f"{doing_what} ({short_duration(max(0, waited))})", steps, spent]


def _figures(view: RunView) -> tuple[str, str, str]:
    """The pace, the time left and the spending. Each is empty while it is not known."""
    pace = pace_words(view.pace.recent, view.plan.unit) if view.pace.recent else ""
    eta = "" if view.eta_seconds is None else f"ETA {short_duration(view.eta_seconds)}"
    spent = usage_words(view.usage, mock=view.plan.mock) if view.usage else ""
    return pace, eta, spent


def _metrics(view: RunView) -> list[str]:
    names = (name for name in view.chart_names[:_METRICS_IN_A_LINE] if name in view.series)
    return [f"{metric_label(name)} {short_number(view.series[name].latest)}" for name in names]


def _fitted(parts: Sequence[str], columns: int) -> str:
    """Those of the parts that fit whole, since half a number would mislead."""
    first, *others = filter(None, parts)
    line = first[:columns]
    for part in others:
        if len(line) + len(_GAP) + len(part) <= columns:
            line += _GAP + part
    return " ".join(line.replace("\t", " ").splitlines())


def _end_of(name: str, width: int) -> str:
    """A name fitted to a width. Its end is kept, where the runs of a sweep differ."""
    return name.ljust(width) if len(name) <= width else f"..{name[len(name) + 2 - width :]}"
