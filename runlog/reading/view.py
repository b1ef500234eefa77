"""What a run looks like after its events so far, and the pure function that works it out."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from coachbox.runlog.intervals import Outcome, outcome_of
from coachbox.runlog.reading.formatting import LogLine, log_line_of
from coachbox.runlog.reading.pace import Pace, TrainingSpend
from coachbox.runlog.reading.series import Report, Series
from coachbox.runlog.reading.timeline import Timeline, TimePoint
from coachbox.runlog.records import events
from coachbox.runlog.records.events import Activity, Ending, Event
from coachbox.runlog.storage.spending import added, less, scaled

MAX_LOG_LINES = 1000
MAX_SERIES = 256
"""Beyond this many, a new metric is kept only if the plan names it or it is a score."""
SCORE = "eval/score"
"""The metric under which evaluations are charted."""
WIN_RATE = "charts/win_rate"
"""Against a game's first opponent. Against another, that one's name is added."""
_BATCH = 256


class Sampled(events.Metrics):
    """A report that stands for itself and for some before it that were not read. Never stored."""

    stands_for: int


@dataclass(frozen=True, slots=True)
class RunView:
    """Everything that a viewer shows. Its size is bounded, however long the run."""

    seq: int = 0
    updated: float | None = None
    state: Activity | Ending = "starting"
    detail: str = ""
    plan: events.Planned = field(default_factory=events.Planned)
    step: int = 0
    pace: Pace = field(default_factory=Pace)
    series: dict[str, Series] = field(default_factory=dict)
    sampled: bool = False
    """Whether the series were made from only some of the reports."""
    timeline: Timeline = field(default_factory=Timeline)
    scores: dict[str, events.Evaluated] = field(default_factory=dict)
    """The last evaluation of each role."""
    edited: int = 0
    """The `seq` at which a person last edited the policy."""
    code: dict[str, str] = field(default_factory=dict)
    """A hash of each piece of the user's code."""
    saved: dict[str, events.Saved] = field(default_factory=dict)
    """The last file of each sort."""
    asks: dict[str, events.Asked] = field(default_factory=dict)
    """The open questions. They stay open when the host ends."""
    usage: events.Usage | None = None
    usage_by_role: dict[str, events.Usage] = field(default_factory=dict)
    usage_by_agent: dict[str, events.Usage] = field(default_factory=dict)
    spending: TrainingSpend = field(default_factory=TrainingSpend)
    log: tuple[LogLine, ...] = ()
    ended: events.Ended | None = None

    @property
    def latest_score(self) -> events.Evaluated | None:
        """The most recent evaluation of the run's own policy, which may have changed since.

        That of the starting policy counts only until training begins.
        """
        roles = ("periodic", "final") if self.step else ("baseline", "periodic", "final")
        own = (self.scores[role] for role in roles if role in self.scores)
        return max(own, key=lambda score: score.seq, default=None)

    @property
    def present_score(self) -> events.Evaluated | None:
        """The latest evaluation, or None if the policy has changed since."""
        latest = self.latest_score
        if latest is None or latest.role == "final":
            return latest
        # A starting policy is scored without a person's edits, whenever those were made.
        edited = self.edited > (0 if latest.role == "baseline" else latest.seq)
        return None if edited or latest.step != self.step else latest

    @property
    def start_score(self) -> events.Evaluated | None:
        """The score of what the run started from: its own first policy, or a teacher it copied."""
        return self.scores.get("baseline") or self.scores.get("teacher")

    @property
    def verdict(self) -> Outcome | None:
        """How the final score compares with the start's."""
        final, start = self.scores.get("final"), self.start_score
        if final is None or start is None:
            return None
        # Without the pairs, which stored runs may lack, only intervals that are apart decide.
        ours, theirs = final.interval, start.interval
        gain = ours and theirs and (ours[0] - theirs[1], ours[1] - theirs[0])
        return final.verdict or outcome_of(gain)

    @property
    def chart_names(self) -> list[str]:
        """The metrics of the plan, measured yet or not, and then all others."""
        return list(dict.fromkeys([*self.plan.charts, *self.series]))

    @property
    def eta_seconds(self) -> float | None:
        """The training time that remains, at the recent pace."""
        if self.plan.total_steps is None or not self.pace.recent:
            return None
        return max(0, self.plan.total_steps - self.step) / self.pace.recent

    @property
    def projected_usage(self) -> events.Usage | None:
        """What the whole run will have cost, if the steps to come cost as much as those so far."""
        if self.usage is None or self.plan.total_steps is None or not self.pace.steps:
            return None
        spend, remaining = self.spending, max(0, self.plan.total_steps - self.step)
        in_this_step = less(spend.usage, spend.of_whole_steps)
        to_come = scaled(spend.of_whole_steps, remaining / self.pace.steps)
        rest = less(to_come, in_this_step)
        return added(self.usage, rest) if rest.llm_calls > 0 else self.usage


def fold(view: RunView, event: Event) -> RunView:
    """The view after one more event."""
    return _fold_batch(view, (event,))


def fold_all(view: RunView, stream: Iterable[Event]) -> RunView:
    """The same as `fold` over each event, and several times faster."""
    stream = iter(stream)
    while batch := list(islice(stream, _BATCH)):
        view = _fold_batch(view, batch)
    return view


def measurements(event: Event) -> tuple[int, dict[str, float]] | None:
    """The step and the chart points that an event carries, if any."""
    match event:
        case events.Metrics():
            return event.step, event.values
        case events.Evaluated(role="teacher"):
            return event.step, {f"{SCORE}_of_teacher": event.score}
        case events.Evaluated(win_rate=float(rate), aside=True):
            return event.step, {f"{WIN_RATE}_{event.opponent}": rate}
        case events.Evaluated(win_rate=float(rate)):
            return event.step, {SCORE: event.score, WIN_RATE: rate}
        case events.Evaluated():
            return event.step, {SCORE: event.score}
    return None


def _fold_batch(view: RunView, batch: Sequence[Event]) -> RunView:
    """Fold several events. `Metrics`, by far the most common, are applied together for speed."""
    reports: defaultdict[str, list[Report]] = defaultdict(list)
    points: list[tuple[TimePoint, int]] = []
    lines: list[LogLine] = []
    step, pace, spending = view.step, view.pace, view.spending
    for event in batch:
        count = event.stands_for if type(event) is Sampled else 1
        if isinstance(event, events.Metrics):
            step, pace = event.step, pace.advanced(event.step - step, event.time)
            points.append(((step, round(pace.clock, 4), event.seq), count))
            if spending.of_whole_steps is not spending.usage:
                spending = replace(spending, of_whole_steps=spending.usage)
        else:
            if pace is not view.pace:
                view = replace(view, step=step, pace=pace, spending=spending)
            if isinstance(event, events.Rewound | events.Planned):
                view = _charted(view, reports, points)
                reports, points = defaultdict(list), []
            if line := log_line_of(event, view.plan.unit):
                lines.append(line)
            view = _apply(view, event)
            step, pace, spending = view.step, view.pace, view.spending
        if measured := measurements(event):
            for name, value in measured[1].items():
                reports[name].append((measured[0], value, count))
    return replace(
        _charted(view, reports, points),
        seq=batch[-1].seq,
        updated=batch[-1].time,
        step=step,
        pace=pace,
        spending=spending,
        log=(*view.log, *lines)[-MAX_LOG_LINES:] if lines else view.log,
    )


def _charted(
    view: RunView, reports: dict[str, list[Report]], points: list[tuple[TimePoint, int]]
) -> RunView:
    if not reports and not points:
        return view
    series = dict(view.series)
    for name, reported in reports.items():
        if name in series:
            series[name] = series[name].extended_by(reported)
        elif len(series) < MAX_SERIES or name in (SCORE, WIN_RATE, *view.plan.charts):
            series[name] = Series().extended_by(reported)
    return replace(view, series=series, timeline=view.timeline.extended_by(points))


def _apply(view: RunView, event: Event) -> RunView:
    match event:
        case events.Phase():
            return replace(view, detail=event.detail, pace=view.pace.ticked(event.time))
        case events.Started():
            pace = replace(view.pace, since=None, pending=0)
            return replace(view, state="starting", detail="", pace=pace, ended=None)
        case events.Rewound():
            return _rewind(view, event.step)
        case events.Loaded():
            return replace(view, code=event.digests, scores={} if event.changed else view.scores)
        case events.Planned():
            return replace(view, plan=event)
        case events.Status():
            pace = replace(view.pace, since=event.time)
            return replace(view, state=event.state, detail=event.detail, pace=pace)
        case events.Evaluated(aside=False):
            return replace(view, scores={**view.scores, event.role: event})
        case events.Acknowledged(command="edit", refusal=None):
            return replace(view, edited=event.seq)
        case events.Saved():
            return replace(view, saved={**view.saved, event.what: event})
        case events.Asked():
            return replace(view, asks={**view.asks, event.ask_id: event})
        case events.Answered() | events.Withdrawn():
            return replace(view, asks={k: v for k, v in view.asks.items() if k != event.ask_id})
        case events.Spent():
            return _spend(view, event)
        case events.Ended(summary=summary):
            detail = summary.reason or ""
            return replace(view, state=summary.status, detail=detail, ended=event)
    return view


def _spend(view: RunView, event: events.Spent) -> RunView:
    if view.state == "running":
        pace = view.pace.ticked(event.time)
        more = less(event.total, view.usage or events.Usage())
        spend = replace(view.spending, usage=added(view.spending.usage, more), seconds=pace.clock)
        view = replace(view, pace=pace, spending=spend)
    return replace(
        view,
        usage=event.total,
        usage_by_role=view.usage_by_role | event.by_role,
        usage_by_agent=view.usage_by_agent | event.by_agent,
    )


def _rewind(view: RunView, step: int) -> RunView:
    shortened = {name: series.until(step) for name, series in view.series.items()}
    return replace(
        view,
        step=step,
        series={name: series for name, series in shortened.items() if series.steps},
        timeline=view.timeline.until(step),
        # A final score speaks for a finished run, and this one is being continued.
        scores={k: v for k, v in view.scores.items() if v.step <= step and k != "final"},
        saved={k: v for k, v in view.saved.items() if v.step <= step},
    )
