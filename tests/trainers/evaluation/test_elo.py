from itertools import combinations

import numpy as np
import pytest

from coachbox.trainers.evaluation.elo import Pairing, expected_score, ratings


def test_ten_to_one_is_400_points():
    rated = ratings({("a", "b"): Pairing(10 / 11, 1e6), ("c", "b"): Pairing(0.5, 1e6)}, "b")
    assert [rated[name].elo for name in "abc"] == pytest.approx([400, 0, 0], abs=0.01)
    assert rated["b"].interval == (0, 0)


def test_winning_every_game_gives_a_finite_rating_that_grows_with_the_games():
    few, many = (ratings({("a", "b"): Pairing(1, games)})["a"] for games in (10, 1000))
    assert 0 < few.interval[0] < few.elo < many.elo < 1000


def test_an_interval_holds_the_true_rating_19_times_in_20():
    random, true = np.random.default_rng(0), {"a": 200, "b": 50, "c": -100, "d": -150}
    held = []
    for _ in range(300):
        pairings = {
            (a, b): Pairing(random.binomial(60, expected_score(true[a] - true[b])) / 60, 60)
            for a, b in combinations(true, 2)
        }
        rated = ratings(pairings)
        held += [
            rated[name].interval[0] < elo < rated[name].interval[1] for name, elo in true.items()
        ]
    assert 0.93 < np.mean(held) < 0.975
