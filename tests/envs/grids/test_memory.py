"""The memory task: easy with memory, and a guess without."""

import itertools
import math

import jax
import numpy as np
import pytest
from pydantic import ValidationError

from coachbox.configs.schemas.envs.builtin import MemorySequence
from coachbox.envs.core.hosted import hosted
from coachbox.envs.grids.memory import MemoryEnv

KEY = jax.random.key(0)
UP, DOWN, LEFT, RIGHT = range(4)


def every_order(env):
    orders = np.array(list(itertools.permutations(range(env.config.num_stations))), np.int32)
    return jax.vmap(lambda turns: env.reset(KEY)._replace(turns=turns))(orders)


@pytest.mark.slow
@pytest.mark.parametrize("stations", [2, 4, 6])
def test_the_scripted_player_solves_every_order_in_the_least_time_allowed(stations):
    env = MemoryEnv(MemorySequence(num_stations=stations, max_steps=5 * stations))
    advance = jax.jit(jax.vmap(lambda state: env.step(state, env.scripted_actions(state), KEY)))
    states, returns = every_order(env), 0
    playing = np.ones(math.factorial(stations), bool)
    while playing.any():
        states, outcome = jax.device_get(advance(states))
        returns += playing * outcome.reward
        assert (outcome.success == (outcome.terminated | outcome.truncated))[playing].all()
        playing &= ~outcome.success
    np.testing.assert_allclose(returns, 1, atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("stations", [2, 4, 6])
def test_once_the_agent_may_move_nothing_it_sees_tells_the_order(stations):
    """So without memory it makes the same moves for every order, and those solve only one."""
    env, rng = MemoryEnv(MemorySequence(num_stations=stations)), np.random.default_rng(0)
    step = jax.jit(jax.vmap(env.step, (0, 0, None)))
    observe, scripted = jax.jit(jax.vmap(env.observe)), jax.jit(jax.vmap(env.scripted_actions))
    starts, orders = every_order(env), math.factorial(stations)
    for clumsiness in [0] * 5 + [0.5] * 15:
        states, playing, successes = starts, np.ones(orders, bool), 0
        # While it is shown, the order could decide the moves.
        for _ in range(env.config.showing):
            states, _ = step(states, rng.integers(4, size=(orders, 1)), KEY)
        guess = rng.integers(orders)
        while playing.any():
            seen = np.asarray(observe(states))[playing]
            assert (seen == seen[0]).all()
            action = np.asarray(scripted(states))[guess]
            action = rng.integers(4) if rng.random() < clumsiness else action
            states, outcome = jax.device_get(step(states, np.full((orders, 1), action), KEY))
            successes += (outcome.success & playing).sum()
            playing &= ~(outcome.terminated | outcome.truncated)
        assert successes == 1 or (clumsiness and successes == 0)


@pytest.mark.parametrize("impl", ["threefry2x32", "rbg"])
def test_all_orders_are_equally_likely(impl):
    keys = jax.random.split(jax.random.key(0, impl=impl), 24_000)
    turns = jax.jit(jax.vmap(MemoryEnv(MemorySequence()).reset))(keys).turns
    orders, counts = np.unique(turns, axis=0, return_counts=True)
    assert orders.tolist() == [list(order) for order in itertools.permutations(range(4))]
    np.testing.assert_allclose(counts, 1000, rtol=0.15)


def test_a_visited_station_neither_pays_again_nor_ends_the_episode_but_an_early_one_does():
    env = MemoryEnv(MemorySequence())
    state = env.reset(KEY)._replace(turns=np.array([0, 2, 1, 3]), steps=np.int32(4))
    step, outcomes = jax.jit(env.step), []
    for action in (UP, LEFT, RIGHT, LEFT, RIGHT, RIGHT):
        state, outcome = step(state, np.array([action]), KEY)
        outcomes.append(outcome)
    assert [outcome.reward for outcome in outcomes] == [0, 0.25, 0, 0, 0, 0]
    assert [outcome.terminated for outcome in outcomes] == [False] * 5 + [True]
    assert not outcome.success


def test_the_scene_and_the_observation_light_the_stations_in_the_order_that_wins():
    env = hosted(MemorySequence(show_steps=8), MemoryEnv)

    def coloured(colour):
        return [(int(s.x), int(s.y)) for s in env.scene().shapes if s.colour == colour]

    observations, shown, flagged, visited = env.reset(3), [], [], []
    while len(visited) < 4:
        shown += coloured("active")
        flagged += [
            [(1, 3), (3, 3), (1, 1), (3, 1)][i] for i in observations[0, 10:14].nonzero()[0]
        ]
        observations, reward, *_ = env.step(env.scripted_actions())
        visited += coloured("agent") if reward else []
    assert shown == flagged == [station for station in visited for _ in range(2)]


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"num_stations": 3}, "2, 4 or 6"),
        ({"show_steps": 3}, "at least 4"),
        ({"max_steps": 19}, "at least 20"),
    ],
)
def test_a_task_that_could_not_be_solved_is_refused(settings, advice):
    with pytest.raises(ValidationError, match=advice):
        MemorySequence(**settings)
