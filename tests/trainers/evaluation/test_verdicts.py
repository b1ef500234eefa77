import math
from functools import partial

import numpy as np
import pytest
from scipy.stats import binomtest

from coachbox.trainers.evaluation.examples import evaluated
from coachbox.trainers.evaluation.verdicts import judge, sign_test, verdict

NAN = math.nan
graded_verdict = partial(verdict, graded=True)


def test_missing_grades_carry_no_change_through_the_gate_or_to_a_verdict():
    before, after = [0, 0, *[NAN] * 6], [1, 1, *[NAN] * 6]
    assert not judge(np.array(before), np.array(after)).kept
    assert not judge(np.array([NAN] * 8), np.ones(8)).kept
    assert judge(np.array([0] * 7 + [NAN]), np.array([1] * 7 + [NAN])).kept

    assert graded_verdict([NAN] * 20, [1] * 20) == "within noise"
    assert graded_verdict([1] * 20, [NAN] * 20) == "within noise"
    assert graded_verdict([0] * 5, [1] * 5) == "within noise"
    assert graded_verdict([0] * 6, [1] * 6) == "better"
    assert graded_verdict([1] * 6, [0] * 6) == "worse"
    assert graded_verdict([0.5] * 12, [0.51] * 11 + [0]) == "within noise"


def test_a_few_equal_grades_are_not_certain():
    low, high = evaluated("final", 0, [0.75] * 6).interval
    assert low < 0.4 < 0.9 < high


@pytest.mark.parametrize(("gains", "losses"), [(0, 0), (6, 0), (3, 3), (2, 9), (700, 640)])
def test_the_sign_test_is_the_binomial_test_without_the_ties(gains, losses):
    expected = binomtest(gains, gains + losses).pvalue if gains + losses else 1
    assert sign_test([1] * gains + [-1] * losses + [0] * 5) == pytest.approx(expected)
