import numpy as np
import pytest

from coachbox.trainers.evaluation.verdicts import gate, judge

STARTS = np.random.default_rng(0).normal(0, 30, 32)
TEAM = {"a": 0, "b": 0, "c": 0}


def measure(team):
    return STARTS + sum(team.values())


def test_a_tie_keeps_the_old_and_a_small_sure_gain_shows_through_varied_starts():
    assert not judge(STARTS, STARTS).kept
    assert judge(STARTS, STARTS + 0.01).kept


@pytest.mark.slow
@pytest.mark.parametrize(("count", "tries"), [(3, 1), (32, 1), (32, 10)])
def test_luck_alone_passes_as_seldom_as_promised(count, tries):
    pairs = np.random.default_rng(1).normal(size=(6000, 2, count))
    share = np.mean([judge(*pair, tries).kept for pair in pairs])
    assert share == pytest.approx(0.05 / tries, rel=0.5)


def test_changes_that_help_together_are_kept_together():
    verdicts = gate(TEAM, [{"a": 3}, {"b": -1}], measure)
    assert [(verdict.kept, verdict.alone) for verdict in verdicts] == [(True, False)] * 2


def test_when_they_fail_together_each_is_tried_on_top_of_those_kept():
    changes = [{"a": 2}, {"b": -9}, {"c": 1}]
    verdicts = gate(TEAM, changes, measure)
    assert [verdict.kept for verdict in verdicts] == [True, False, True]
    assert verdicts[2].before == verdicts[0].after
    assert [verdict.kept for verdict in gate(TEAM, changes, measure, 2)] == [True, False, False]
