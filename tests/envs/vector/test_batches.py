from contextlib import closing
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from coachbox.envs import ExternalEnv, Pistonball, create_vector_env

NOISE = ExternalEnv(env_id=f"{Path(__file__).with_name('faulty.py')}:Noise")
POLE = ExternalEnv(env_id="CartPole-v1", max_steps=16)


def play(config, workers, seed=0, steps=40):
    with closing(create_vector_env(config, 5, workers=workers)) as envs:
        actions = np.random.default_rng(0).integers(2, size=(steps, 5, envs.spec.num_agents))
        return envs.reset(seed), actions, [envs.step(row) for row in actions]


def test_an_end_restarts_in_the_same_step_and_a_cut_keeps_its_last_sight():
    physics = gymnasium.make("CartPole-v1").unwrapped
    sight, actions, steps = play(POLE, workers=0)
    for row, step in zip(actions, steps, strict=True):
        assert (step.reached is not None) == step.truncated.any()
        assert step.rewards.tolist() == [[1]] * 5
        for i in range(5):
            physics.reset()
            physics.state = sight.observations[i, 0]
            expected, _, fell, *_ = physics.step(row[i, 0])
            assert step.terminated[i] == fell
            if fell or step.truncated[i]:
                assert np.abs(step.sight.observations[i]).max() <= 0.05
            if not fell:
                seen = (step.reached or step.sight).observations[i, 0]
                np.testing.assert_allclose(seen, expected, atol=1e-5)
        sight = step.sight
    assert np.any([step.terminated for step in steps])
    assert np.any([step.truncated for step in steps])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "steps", "counts"),
    [
        (POLE, 40, (1, 3)),
        (NOISE, 4, (1, 2)),
        (ExternalEnv(env_id="pettingzoo:classic/connect_four-v3", max_steps=5), 8, (2,)),
        (Pistonball(num_pistons=4, max_cycles=3), 4, (2,)),
    ],
    ids=["vectors", "images", "game", "built-in"],
)
def test_the_number_of_workers_changes_nothing(config, steps, counts):
    expected = play(config, 0, steps=steps)
    for workers in counts:
        played = play(config, workers, steps=steps)
        np.testing.assert_equal(played, expected)
        assert played[2][-1].sight.observations.flags.writeable


def test_no_two_environments_seeds_or_episodes_share_a_start():
    starts = []
    for seed in (0, 1):
        sight, _, steps = play(ExternalEnv(env_id="CartPole-v1", max_steps=1), 0, seed, steps=3)
        starts += [sight.observations, *(step.sight.observations for step in steps)]
    assert len(np.unique(np.reshape(starts, (-1, 4)), axis=0)) == 2 * 4 * 5


def test_a_second_reset_starts_over():
    envs = create_vector_env(ExternalEnv(env_id="Pendulum-v1", max_steps=1), 2, workers=0)
    first = envs.reset(3), envs.step(np.full((2, 1, 1), 2.0))
    np.testing.assert_equal((envs.reset(3), envs.step(np.full((2, 1, 1), 50.0))), first)
