import numpy as np
import pytest

from coachbox.trainers.ppo.advantages import generalised_advantages


def advantages(rewards, values, acting, final_values, terminated, truncated, gamma=1, decay=1):
    """For one environment, from lists of [time, player]."""
    arrays = (np.float32(rewards), np.float32(values), np.bool_(acting), np.float32(final_values))
    flags = (np.bool_(terminated)[:, None], np.bool_(truncated)[:, None])
    given = (one[:, None] for one in (*arrays, *flags))
    return generalised_advantages(*given, gamma, decay)[:, 0].tolist()


@pytest.mark.parametrize(
    ("terminated", "truncated", "expected"),
    [
        (False, False, 1 + 0.5 * 4 - 2 + 0.25 * (100 + 0.5 * 6 - 4)),
        (False, True, 1 + 0.5 * 10 - 2),
        (True, False, 1 - 2),
        (True, True, 1 - 2),
    ],
    ids=["going on", "time limit", "end", "end at the time limit"],
)
def test_a_time_limit_keeps_the_last_value_and_an_end_does_not(terminated, truncated, expected):
    found = advantages(
        [[1], [100]], [[2], [4]], [[1], [1]], [[10], [6]], [terminated, 0], [truncated, 0], 0.5, 0.5
    )
    assert found == [[expected], [100 + 0.5 * 6 - 4]]


def test_each_seat_follows_its_own_moves_and_the_loser_is_charged_for_the_winners_move():
    found = advantages(
        rewards=[[0, 0], [0, 0], [0, 0], [-1, 1]],
        values=[[0.125], [0.25], [0.5], [0.75]],
        acting=[[1, 0], [1, 0], [0, 1], [0, 1]],
        final_values=np.full((4, 2), 9),
        terminated=[0, 0, 0, 1],
        truncated=[0] * 4,
        decay=0,
    )
    assert found == [[0.25 - 0.125, 0], [-1 - 0.25, 0], [0, 0.75 - 0.5], [0, 1 - 0.75]]


def test_a_result_does_not_reach_a_move_of_the_game_before():
    found = advantages(
        rewards=[[0, 0], [0, 0], [-1, 1]],
        values=[[0], [0], [0]],
        acting=[[0, 1], [1, 0], [0, 1]],
        final_values=np.zeros((3, 2)),
        terminated=[1, 0, 1],
        truncated=[0] * 3,
    )
    assert found == [[0, 0], [-1, 0], [0, 1]]


def test_without_a_final_value_the_last_move_before_a_cut_turns_out_as_expected():
    ones, no = np.ones((4, 1, 1), np.float32), np.zeros((4, 1, 1), bool)
    over = np.array([True, False, False, False]).reshape(no.shape)
    acting = np.array([True, True, True, False]).reshape(no.shape)
    found = generalised_advantages(3 * ones, ones, acting, 99 * ones, over, no, 1, 1, True)
    assert found.ravel().tolist() == [2, 3, 0, 0]
