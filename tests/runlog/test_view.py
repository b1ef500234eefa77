from functools import reduce

import pytest

from coachbox.runlog import Follower, RunView
from coachbox.runlog.reading.series import MAX_POINTS, Series
from coachbox.runlog.reading.snapshot import Snapshot, write_snapshot
from coachbox.runlog.reading.view import MAX_LOG_LINES, fold
from coachbox.runlog.records import events


def folded(*stream):
    return reduce(fold, stream, RunView())


def metrics(step, time=0):
    return events.Metrics(step=step, values={"loss": step / 10}, time=time)


def score(role, step):
    return events.Evaluated(role=role, step=step, score=step, std=0, count=1, backend="test")


def test_a_rewind_takes_back_what_came_after_its_step():
    view = folded(
        score("baseline", 0),
        *map(metrics, (10, 20, 30)),
        score("periodic", 30),
        events.Rewound(step=20),
    )
    assert (view.step, list(view.scores)) == (20, ["baseline"])
    assert fold(view, metrics(30)).series["loss"].steps == (10, 20, 30)


def test_folding_changes_nothing_that_it_was_given():
    before = folded(metrics(10))
    fold(fold(before, metrics(20)), score("final", 20))
    assert before == folded(metrics(10))


def test_the_pace_leaves_out_compiling_and_pauses():
    view = folded(
        events.Planned(total_steps=1000),
        events.Status(state="starting", detail="compiling", time=0),
        events.Status(state="running", time=50),
        metrics(100, time=51),
        events.Status(state="paused", time=51),
        events.Status(state="running", time=500),
        metrics(200, time=501),
    )
    assert (view.pace.mean, view.eta_seconds) == (100, 8)


def test_a_long_series_stays_small_and_spans_the_whole_run():
    series = Series()
    for step in range(1, 20_001):
        series = series.extended_by([(step, float(step), 1)])
    assert MAX_POINTS / 2 <= len(series.steps) <= MAX_POINTS
    assert (series.steps[-1], series.latest) == (20_000, 20_000)
    means = [step - (series.stride - 1) / 2 for step in series.steps]
    assert series.values == pytest.approx(means)


def test_a_step_reported_again_replaces_only_its_own_point():
    series = Series().extended_by([(0, 1.0, 1), (5, 2.0, 1)]).extended_by([(0, 9.0, 1)])
    assert (series.steps, series.values, series.latest) == ((0, 5), (9.0, 2.0), 2.0)


def test_the_log_is_bounded_and_free_of_control_sequences():
    view = folded(*(events.Log(message=f"\x1b[2J{n}\x07") for n in range(MAX_LOG_LINES + 5)))
    assert (len(view.log), view.log[0].text) == (MAX_LOG_LINES, "5")


def write(run, *stream):
    with run.events.open("a") as file:
        file.writelines(event.model_dump_json() + "\n" for event in stream)


def test_a_snapshot_stands_in_for_the_events_before_it(run):
    write(run, metrics(10), score("periodic", 10), events.Log(message="hello"))
    size = run.events.stat().st_size
    write_snapshot(run, Snapshot(Follower(run).view, size))
    write(run, metrics(20))
    expected = Follower(run, replay=True)
    expected.catch_up()
    with run.events.open("r+") as file:
        file.write(" " * (size - 1))
    assert Follower(run).view == expected.view


def test_a_snapshot_that_is_damaged_or_ahead_is_ignored(run):
    write(run, metrics(10))
    write_snapshot(run, Snapshot(RunView(step=99), offset=10**6))
    assert Follower(run).view.step == 10
    run.snapshot.write_text("{")
    assert Follower(run).view.step == 10


def test_lines_that_are_no_known_event_are_passed_over(run):
    run.events.write_bytes(b'\0\0\0\n{"kind": "from the future"}\n')
    write(run, metrics(10))
    follower = Follower(run)
    assert (follower.view.step, follower.state) == (10, "dead")
