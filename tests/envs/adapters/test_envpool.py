from contextlib import closing

import gymnasium
import numpy as np
import pytest

from coachbox.configs import ConfigError
from coachbox.envs import EnvError, ExternalEnv, create_host_env, create_vector_env

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _installed(extra):
    extra("envpool")


def vector(name, count, workers=0, **settings):
    config = ExternalEnv(env_id=f"envpool:{name}", **settings)
    return closing(create_vector_env(config, count, workers=workers))


def test_every_step_is_a_transition_of_cartpole_even_after_an_end():
    physics = gymnasium.make("CartPole-v1").unwrapped
    random, ends = np.random.default_rng(0), np.zeros(2)
    with vector("CartPole-v1", 4, max_steps=16) as envs:
        sight = envs.reset(0)
        for actions in random.integers(2, size=(80, 4, 1)):
            step = envs.step(actions)
            assert (step.rewards == 1).all()
            for i in range(4):
                physics.reset()
                physics.state = sight.observations[i, 0]
                expected, _, fell, *_ = physics.step(actions[i, 0])
                assert fell == step.terminated[i] or step.truncated[i]
                if step.terminated[i] or step.truncated[i]:
                    assert np.abs(step.sight.observations[i]).max() <= 0.05
                if not step.terminated[i]:
                    seen = (step.reached or step.sight).observations[i, 0]
                    np.testing.assert_allclose(seen, expected, atol=1e-5)
            sight, ends = step.sight, ends + np.sum([step.terminated, step.truncated], axis=1)
    assert ends.all()


def test_the_seed_alone_decides_the_episodes():
    def play(envs, seed):
        envs.reset(seed)
        return [envs.step(np.full((3, 1, 1), 9.0)).sight.observations for _ in range(5)]

    with vector("Pendulum-v1", 3, max_steps=2) as here:
        first = play(here, 1)
        assert not np.isin(play(here, 2)[1], first[1]).any()
        np.testing.assert_array_equal(play(here, 1), first)
    with vector("Pendulum-v1", 3, workers=2, max_steps=2) as there:
        np.testing.assert_array_equal(play(there, 1), first)


def test_atari_frames_have_their_channels_last():
    with vector("Pong-v5", 1) as envs:
        assert envs.reset(0).observations.shape == (1, 1, 84, 84, 4)


def test_a_mask_in_the_info_is_honoured():
    with vector("Play2048-v1", 2) as envs:
        envs.reset(0)
        masks = [envs.step(np.zeros((2, 1), int)).sight.masks for _ in range(12)]
    assert not np.all(masks)
    assert np.any(masks, axis=-1).all()


def test_one_episode_repeats_and_can_be_drawn():
    env = create_host_env(ExternalEnv(env_id="envpool:CartPole-v1"))
    first = env.reset(4), env.step(np.array([1])).observations
    np.testing.assert_array_equal((env.reset(4), env.step(np.array([1])).observations), first)
    assert env.render().shape[-1] == 3


def test_asking_mujoco_for_a_picture_does_not_end_the_process():
    env = create_host_env(ExternalEnv(env_id="envpool:Hopper-v4"))
    env.reset(0)
    assert env.render() is None


def test_what_cannot_work_is_refused():
    with pytest.raises(ConfigError, match="Did you mean Pong-v5"):
        vector("Pong-v4", 1)
    with pytest.raises(ConfigError, match=r"env_kwargs\.batch_size"):
        vector("Pong-v5", 2, env_kwargs={"batch_size": 1})
    with pytest.raises(EnvError, match="several players"):
        vector("TicTacToe-v1", 1)


SHAPED = {"episodic_life": True, "reward_clip": True}


def test_one_episode_is_the_whole_game_for_its_raw_score():
    def rewards(**env_kwargs):
        config = ExternalEnv(env_id="envpool:SpaceInvaders-v5", env_kwargs=env_kwargs)
        env, random = create_host_env(config), np.random.default_rng(0)
        env.reset(0)
        steps = [env.step(random.integers(6, size=1))]
        while not steps[-1].terminated:
            steps.append(env.step(random.integers(6, size=1)))
        return [step.reward for step in steps]

    scored = rewards(**SHAPED)
    assert scored == rewards()
    assert max(scored) > 1


def test_training_sees_clipped_rewards_and_lost_lives_in_a_game_that_goes_on():
    def game(**env_kwargs):
        random = np.random.default_rng(0)
        with vector("SpaceInvaders-v5", 1, env_kwargs=env_kwargs) as envs:
            envs.reset(0)
            steps = [envs.step(random.integers(6, size=(1, 1)))]
            while not steps[-1].terminated:
                steps.append(envs.step(random.integers(6, size=(1, 1))))
        return steps

    shaped, plain = game(**SHAPED), game()
    assert [step.raw_rewards for step in shaped] == [step.rewards for step in plain]
    assert [step.rewards for step in shaped] == [np.sign(step.rewards) for step in plain]
    assert sum(bool(step.departures) for step in shaped[:-1]) == 2
    assert not any(step.departures for step in plain)
