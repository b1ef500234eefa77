import gymnasium
import numpy as np
import pytest

from coachbox.envs import ExternalEnv, create_host_env


def make(env_id, **settings):
    return create_host_env(ExternalEnv(env_id=env_id, **settings))


@pytest.mark.parametrize("name", ["CartPole-v1", "Pendulum-v1", "Acrobot-v1"])
def test_an_episode_is_gymnasiums_own(name):
    ours, theirs = make(f"gymnasium:{name}"), gymnasium.make(name)
    theirs.action_space.seed(0)
    np.testing.assert_array_equal(ours.reset(7)[0], theirs.reset(seed=7)[0])
    over = False
    while not over:
        action = theirs.action_space.sample()
        step, (seen, reward, terminated, truncated, _) = ours.step([action]), theirs.step(action)
        np.testing.assert_array_equal(step.observations[0], seen)
        assert (step.reward, step.terminated, step.truncated) == (reward, terminated, truncated)
        over = terminated or truncated


def test_max_steps_can_lengthen_a_registered_limit():
    env = make("Pendulum-v1", max_steps=203)
    env.reset(0)
    assert [env.step(np.zeros((1, 1))).truncated for _ in range(203)].index(True) == 202


def test_the_mask_in_an_info_follows_the_episode():
    name = next(name for name in gymnasium.registry if name.startswith("Taxi"))
    ours, theirs = make(name), gymnasium.make(name)
    ours.reset(1), theirs.reset(seed=1)
    for action in (0, 2, 1, 1, 3, 3):
        seen, *_, info = theirs.step(action)
        assert ours.step([action]).observations.argmax() == seen
        assert ours.legal_actions().tolist() == [info["action_mask"].astype(bool).tolist()]


def test_a_mask_from_a_method_is_never_all_false(sample):
    env = create_host_env(sample("Flashes"))
    env.reset(0)
    assert env.legal_actions().tolist() == [[True, False, True]]
    env.step([0]), env.step([0])
    assert env.legal_actions().all()


def test_success_is_read_even_if_only_the_last_step_tells_it(sample):
    env = create_host_env(sample("Flashes", max_steps=2))
    env.reset(0)
    assert not env.step([0]).success
    step = env.step([2])
    assert (step.success, step.terminated, step.truncated) == (True, True, False)
    assert env.spec.has_goal


def test_an_observation_survives_an_environment_that_reuses_its_array(sample):
    env = create_host_env(sample("Flashes"))
    first = env.reset(0)
    env.step([0])
    assert first[0, 0, 0].tolist() == [10, 0, 0]


def test_frames_are_shrunk_grayed_and_stacked_within_an_episode(sample):
    env = create_host_env(sample("Flashes", image_size=[4, 6], grayscale=True, frame_stack=3))
    for seed in range(2):
        assert env.reset(seed)[0, 0, 0].tolist() == [3, 3, 3]
        env.step([0])
        seen = env.step([0]).observations[0]
        assert seen[0, 0].tolist() == [3, 6, 9]
    assert seen.shape == (4, 6, 3)
    assert seen in env.spec.observation_space


def test_it_draws_only_when_asked_and_after_another_has_closed():
    import pygame

    first, second = make("CartPole-v1"), make("CartPole-v1")
    first.reset(0), second.reset(0), second.step([1])
    assert second._env.unwrapped.screen is None
    first.render()
    before = second.render()
    pygame.font.init()
    first.close()
    assert pygame.font.get_init()
    for _ in range(5):
        second.step([1])
    assert before.shape == (400, 600, 3)
    assert (second.render() != before).any()


def test_wrappers_for_training_change_no_score(sample):
    env = create_host_env(sample("shaped_arcade"))
    env.reset(0)
    steps = [env.step(np.array([0])) for _ in range(6)]
    assert [(step.reward, step.terminated) for step in steps] == [(10, False)] * 5 + [(10, True)]
