"""Connect Four in JAX, against PettingZoo's."""

from collections import Counter

import jax
import numpy as np
import pettingzoo
import pytest

from coachbox.configs.schemas.envs.builtin import ConnectFour
from coachbox.envs.classic.connect_four import ConnectFourEnv
from coachbox.envs.core.hosted import hosted


def after(columns):
    env = hosted(ConnectFour(), ConnectFourEnv)
    env.reset(0)
    for column in columns:
        env.step(np.array([int(column) - 1]))
    return env


def favourites(env):
    scores = env.action_scores()[0]
    return np.flatnonzero(scores == scores.max())


@pytest.mark.slow
def test_games_go_as_pettingzoos_do():
    env, original = after(""), pettingzoo.make("aec", "classic/connect_four-v3")
    rng, results = np.random.default_rng(0), Counter()
    for game in range(200):
        observations, over = env.reset(game), False
        original.reset()
        while not over:
            seen = original.observe(original.agent_selection)
            assert original.agent_selection == f"player_{env.seat()}"
            assert np.array_equal(observations[0], seen["observation"])
            assert np.array_equal(env.legal_actions()[0], seen["action_mask"])
            # Random games hardly ever fill the board.
            options = np.flatnonzero(seen["action_mask"]) if game % 4 else favourites(env)
            action, mover = rng.choice(options), env.seat()
            step = env.step(np.array([action]))
            original.step(action)
            observations, over = step.observations, step.terminated
            assert over == original.terminations["player_0"]
            assert step.rewards.tolist() == list(original.rewards.values())
            assert step.reward == step.rewards[mover]
        results[step.rewards[0]] += 1
    assert set(results) == {1, 0, -1}


@pytest.mark.parametrize(
    ("moves", "best"),
    [("171717", "1"), ("17271", "23456"), ("12121", "1"), ("11327273", "2356"), ("", "23456")],
    ids=["wins before blocking", "no threat", "blocks", "hands over no win", "opens variously"],
)
def test_the_heuristic_picks(moves, best):
    assert "".join(str(column + 1) for column in favourites(after(moves))) == best


def test_a_disc_in_a_full_column_loses():
    env, key = ConnectFourEnv(ConnectFour()), jax.random.key(0)
    board, step = env.reset(key), jax.jit(env.step)
    for _ in range(7):
        board, outcome = step(board, np.array([0]), key)
    assert outcome.terminated
    assert outcome.reward.tolist() == [-1, 1]


@pytest.mark.parametrize("moves", ["12", "121"])
def test_a_seat_keeps_its_colour_whoever_is_to_move(moves):
    colours = {(shape.x, shape.y): shape.colour for shape in after(moves).scene().shapes}
    assert (colours[0.5, 0.5], colours[1.5, 0.5]) == ("agent", "object")
