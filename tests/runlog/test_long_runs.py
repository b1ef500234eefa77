import json
import tracemalloc

import pytest

from coachbox.runlog import Follower, RunView
from coachbox.runlog.reading import sampled_view as skimming
from coachbox.runlog.reading.detail import read_detail
from coachbox.runlog.reading.series import MAX_POINTS
from coachbox.runlog.reading.snapshot import read_snapshot, stored_snapshot
from coachbox.runlog.reading.view import MAX_LOG_LINES, fold_all
from coachbox.runlog.records import events
from coachbox.trainers.host.reporting.recorder import Recorder

STEPS = 24_000


def report(step, **more):
    return {"kind": "metrics", "step": step, "values": {"rise": step / 7, **more}}


def history():
    """A run that was paused, and later killed and resumed. It reports one metric only once."""
    yield {"kind": "planned", "total_steps": 2 * STEPS}
    yield {"kind": "status", "state": "running"}
    for step in range(1, STEPS + 1):
        yield report(step, **({"rare": 5.0} if step == 7777 else {}))
        if step % 20 == 0:
            yield {"kind": "log", "message": f"At {step}"}
        if step == 9001:
            yield {"kind": "status", "state": "paused"}
            yield {"kind": "status", "state": "running"}
        if step == 15_003:
            yield from (report(lost, rise=-1e9) for lost in range(15_004, 15_900))
            yield {"kind": "started", "host": "here", "pid": 1}
            yield {"kind": "rewound", "step": step}
            yield {"kind": "status", "state": "running"}


@pytest.fixture
def long_run(run):
    with run.events.open("w") as file:
        for seq, event in enumerate(history(), 1):
            line = json.dumps({"seq": seq, "time": seq / 4, **event}, separators=(",", ":"))
            file.write(line + "\n")
    return run


@pytest.mark.slow
def test_without_a_snapshot_only_the_history_of_the_metrics_is_approximate(long_run):
    quick, exact = read_snapshot(long_run), read_snapshot(long_run, exact=True)
    assert (quick.view.sampled, exact.view.sampled) == (True, False)
    assert quick.offset == exact.offset
    for name in ("seq", "updated", "state", "plan", "step", "log"):
        assert getattr(quick.view, name) == getattr(exact.view, name)
    assert len(quick.view.log) == MAX_LOG_LINES
    assert quick.view.pace.mean == pytest.approx(exact.view.pace.mean)
    rise, rare = quick.view.series["rise"], quick.view.series["rare"]
    assert (rare.steps, rare.values, rise.latest) == ((7777,), (5,), STEPS / 7)
    assert rise.values == pytest.approx([step / 7 for step in rise.steps], abs=10)


def test_without_a_snapshot_few_events_are_parsed(long_run, monkeypatch):
    parsed = []
    monkeypatch.setattr(
        skimming, "parse_event", lambda line: parsed.append(line) or events.parse_event(line)
    )
    Follower(long_run)
    assert 0 < len(parsed) < STEPS / 8


def test_a_line_that_is_half_written_is_read_once_it_is_whole(long_run):
    line = json.dumps(report(STEPS + 1)) + "\n"
    with long_run.events.open("a") as file:
        print(line[:20], end="", file=file, flush=True)
        follower = Follower(long_run)
        assert follower.view.step == STEPS
        file.write(line[20:])
    follower.catch_up()
    assert follower.view.step == Follower(long_run).view.step == STEPS + 1


def test_later_reports_do_not_crowd_out_a_sampled_history(long_run):
    later = (events.Metrics(step=STEPS + n, values={"rise": 0}) for n in range(1, STEPS))
    view = fold_all(Follower(long_run).view, later)
    for steps in (view.series["rise"].steps, [point[0] for point in view.timeline.points]):
        assert sum(step <= STEPS for step in steps) > len(steps) / 3


@pytest.mark.slow
def test_a_host_leaves_an_exact_snapshot(long_run):
    exact = read_snapshot(long_run, exact=True)
    Follower(long_run)
    Recorder(long_run).close()
    assert stored_snapshot(long_run) == exact
    assert not Follower(long_run).view.sampled


def test_a_stretch_is_read_again_report_by_report_without_what_was_rewound(long_run):
    rise = read_detail(long_run.events, Follower(long_run).view, 14_900, 15_200)["rise"]
    assert rise.steps == tuple(range(14_900, 15_201))
    assert rise.values == tuple(step / 7 for step in rise.steps)


@pytest.mark.slow
def test_a_view_stops_growing_however_long_it_follows():
    def more(view):
        steps = range(view.step + 1, view.step + 8 * MAX_POINTS)
        view = fold_all(view, (events.Metrics(step=n, values={"a": n}) for n in steps))
        return fold_all(view, (events.Log(message="hello") for _ in range(MAX_LOG_LINES)))

    tracemalloc.start()
    try:
        view = more(RunView())
        early, _ = tracemalloc.get_traced_memory()
        view = more(more(more(view)))
        late, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert late < 1.5 * early
