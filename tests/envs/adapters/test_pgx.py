import jax
import numpy as np
import pytest
from flax import serialization

from coachbox.configs import ConfigError
from coachbox.envs import ExternalEnv, create_env, create_host_env, is_jax_env
from coachbox.envs.core.jax_env import restart_if_done


@pytest.fixture(autouse=True)
def pgx(extra):
    return extra("pgx")


@pytest.mark.slow
def test_a_game_is_pgxs_own_with_the_first_mover_in_seat_0(pgx):
    config = ExternalEnv(env_id="pgx:tic_tac_toe")
    assert is_jax_env(config)
    env, game = create_env(config), pgx.make("tic_tac_toe")
    step, their_step, starters = jax.jit(env.step), jax.jit(game.step), set()
    for key in map(jax.random.key, range(6)):
        state, theirs = env.reset(key), game.init(key)
        starters.add(int(theirs.current_player))
        for turn, action in enumerate((0, 3, 1, 4, 2)):
            assert env.seat(state) == turn % 2
            np.testing.assert_array_equal(env.observe(state)[0], theirs.observation)
            np.testing.assert_array_equal(env.legal_actions(state)[0], theirs.legal_action_mask)
            state, outcome = step(state, np.array([action]), key)
            theirs = their_step(theirs, action, key)
            assert outcome.terminated == theirs.terminated
        assert outcome.reward.tolist() == [1, -1]
    assert starters == {0, 1}


@pytest.mark.slow
@pytest.mark.parametrize(("name", "seats"), [("2048", 1), ("sparrow_mahjong", 3)])
def test_games_of_one_and_of_three_have_a_reward_for_each_seat(name, seats):
    env, key = create_env(ExternalEnv(env_id=f"pgx:{name}")), jax.random.key(0)
    state, outcome = jax.eval_shape(lambda: env.step(env.reset(key), np.zeros(1, int), key))
    sight = jax.eval_shape(env.sight, state)
    assert env.spec.seats == seats
    assert outcome.reward.shape == ((seats,) if seats > 1 else ())
    assert (sight.seat is None) == (seats == 1)
    assert sight.observations.shape == (1, *env.spec.observation_space.shape)


def test_a_state_survives_a_scan_and_flax_even_if_the_game_keeps_a_key(sample):
    env = create_env(sample("game_that_keeps_a_key", max_steps=2))
    key = jax.random.key(0, impl="rbg")

    def advance(state, _):
        state, outcome = env.step(state, env.legal_actions(state).argmax(-1), key)
        return restart_if_done(env, state, outcome, key), outcome.truncated

    state, cut = jax.lax.scan(advance, env.reset(key), length=5)
    assert cut.tolist() == [False, True, False, True, False]
    restored = serialization.from_bytes(env.reset(key), serialization.to_bytes(state))
    assert env.legal_actions(restored).sum() == 8


def test_a_game_can_be_played_an_episode_at_a_time():
    env = create_host_env(ExternalEnv(env_id="pgx:tic_tac_toe"))
    env.reset(0)
    for action in (0, 3, 1, 4):
        env.step([action])
    assert (env.backend, env.action_scores().argmax()) == ("pgx", 2)


def test_a_wrong_name_or_argument_is_refused():
    with pytest.raises(ConfigError, match="Did you mean connect_four"):
        create_env(ExternalEnv(env_id="pgx:connectfour"))
    with pytest.raises(ConfigError, match="env_kwargs"):
        create_env(ExternalEnv(env_id="pgx:hex", env_kwargs={"size": 5}))
