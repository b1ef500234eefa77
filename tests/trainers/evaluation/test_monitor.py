import pytest

from coachbox.runlog.storage.lock import HostLock
from coachbox.trainers.evaluation.monitor import Monitor
from coachbox.trainers.host.controls import Controls
from coachbox.trainers.host.host import Host
from coachbox.trainers.policies import load_policy

RANDOM, GREEDY = (load_policy(name).create for name in ("random", "greedy"))


@pytest.fixture
def context(run):
    return Host(HostLock.acquire(run), Controls()).context


def test_the_first_opponent_gives_the_score_and_each_has_its_chart(context, toy):
    monitor = Monitor(context, toy("Nim", stones=30), opponents=("random", "greedy"))
    result = monitor.score("periodic", 5, GREEDY, 20)
    view = context.view
    assert (view.latest_score.opponent, view.latest_score.score) == ("random", result.mean_return)
    assert {name: list(series.values) for name, series in view.series.items()} == {
        "eval/score": [result.mean_return],
        "charts/win_rate": [result.win_rate],
        "charts/win_rate_greedy": [pytest.approx(0.5, abs=0.35)],
    }
    assert [line.text.split(":")[0] for line in view.log[-2:]] == [
        "Evaluation against greedy",
        "Evaluation against random",
    ]


def test_an_environment_that_draws_nothing_gets_one_score_and_no_pictures(context, toy, events_of):
    monitor, made = Monitor(context, toy("Echo"), opponents=("random", "greedy")), []
    for step in (1, 100, 10_000):
        monitor.show_if_due(lambda spec: made.append(spec) or RANDOM(spec), step)
    assert monitor.conclude(RANDOM, 1, 2).episodes == 2
    assert len(made) == len(events_of(context.run, "evaluated")) == 1
    assert not any([context.run.scene.exists(), context.view.saved, events_of(context.run, "log")])


def test_a_failure_to_draw_is_only_a_warning(context, toy):
    Monitor(context, toy("Echo", draws="badly")).conclude(RANDOM, 1, 2)
    assert "final" in context.view.scores
    assert [line.text for line in context.view.log if line.level == "warning"] == [
        "Can't draw the scene: RuntimeError: no display",
        "Can't draw the GIF: RuntimeError: no display",
    ]


def test_a_further_opponent_that_cannot_play_the_game_is_left_out_with_one_warning(context, toy):
    monitor = Monitor(context, toy("Nim"), opponents=("random", "rule", "greedy"))
    for step in (1, 2):
        monitor.score("periodic", step, RANDOM, 2)
    assert len(context.view.series["charts/win_rate_greedy"].values) == 2
    assert [line.text for line in context.view.log if line.level == "warning"] == [
        "rule can't play this game, so there is no score against it."
    ]
