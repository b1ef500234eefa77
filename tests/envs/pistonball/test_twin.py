"""The twin is held to the original. The physics is chaotic, so episodes agree only in bulk."""

from contextlib import closing

import jax
import numpy as np
import pytest

from coachbox.envs import Pistonball, create_env, create_host_env

pytestmark = pytest.mark.slow

EPISODES = 256
DOWN, UP = 0, 2


def rise_behind_the_ball(edge):
    def policy(observations, _):
        visible, dx = observations[..., 0], observations[..., 1]
        return np.where((visible == 1) & (dx < edge), UP, DOWN)

    return policy


POLICIES = {
    "random": (lambda _, noise: noise, (-10, 10)),
    "mediocre": (rise_behind_the_ball(0), (60, 90)),
    "good": (rise_behind_the_ball(-15), (96, 99)),
}


def stacked(worlds):
    return jax.tree.map(lambda *leaves: np.stack(leaves), *worlds)


@pytest.mark.parametrize("name", POLICIES)
def test_returns_and_outcomes_match_from_the_originals_starts(name):
    policy, (low, high) = POLICIES[name]
    noise = np.random.default_rng(0).integers(3, size=(125, EPISODES, 20))
    starts, real_returns, real_wins = [], np.zeros(EPISODES), np.zeros(EPISODES, bool)
    with closing(create_host_env(Pistonball())) as real:
        for episode in range(EPISODES):
            observations = real.reset(episode)
            starts.append(real.world())
            for cycle in range(125):
                observations, reward, won, *_ = real.step(
                    policy(observations, noise[cycle, episode])
                )
                real_returns[episode] += reward
                real_wins[episode] = won
                if won:
                    break

    twin = create_env(Pistonball())
    optimised = {"xla_backend_optimization_level": 2}
    step = jax.jit(jax.vmap(twin.step, (0, 0, None)), compiler_options=optimised)
    observe = jax.jit(jax.vmap(twin.observe))
    states = jax.vmap(twin.start_from)(stacked(starts))
    returns, wins = np.zeros(EPISODES), np.zeros(EPISODES, bool)
    for cycle in range(125):
        states, outcome = step(states, policy(observe(states), noise[cycle]), jax.random.key(0))
        returns += np.where(wins, 0, outcome.reward)
        wins |= np.asarray(outcome.success)

    agreement = (wins == real_wins).mean()
    print(
        f"{name}: real {real_returns.mean():.2f}, twin {returns.mean():.2f}, {agreement:.1%} same"
    )
    assert low < real_returns.mean() < high
    assert abs(returns.mean() - real_returns.mean()) <= 3
    assert agreement >= 0.85
    assert outcome.truncated.all()


@pytest.mark.parametrize(
    "config",
    [Pistonball(), Pistonball(num_pistons=3), Pistonball(num_pistons=9, action_mode="continuous")],
    ids=["twenty", "three", "continuous"],
)
def test_the_first_cycles_match_to_a_fraction_of_a_pixel(config):
    twin, errors = create_env(config), []
    step = jax.jit(twin.step)
    twin.spec.action_space.seed(0)
    with closing(create_host_env(config)) as real:
        assert real.spec.observation_space == twin.spec.observation_space
        for seed in range(30):
            real.reset(seed)
            state = twin.start_from(real.world())
            for _ in range(2):
                actions = np.array(
                    [twin.spec.action_space.sample() for _ in range(config.num_pistons)]
                )
                expected = real.step(actions)
                state, outcome = step(state, actions, jax.random.key(0))
                gap = np.abs(twin.observe(state) - expected.observations).max()
                errors.append([gap, abs(outcome.reward - expected.reward)])
                if expected.terminated:
                    break
    assert (np.median(errors, axis=0) < 0.01).all()


def test_starts_are_drawn_from_the_originals_ranges():
    with closing(create_host_env(Pistonball())) as real:
        worlds = stacked([(real.reset(seed), real.world())[1] for seed in range(800)])
    states = jax.vmap(create_env(Pistonball()).reset)(jax.random.split(jax.random.key(0), 800))
    for ours, theirs in (
        (states.ball.x, worlds.x),
        (states.ball.y, worlds.y),
        (states.heights, worlds.heights),
    ):
        np.testing.assert_array_equal(np.unique(ours), np.unique(theirs))
    quantiles = [0, 0.25, 0.75, 1]
    np.testing.assert_allclose(
        np.quantile(states.ball.spin, quantiles), np.quantile(worlds.spin, quantiles), atol=2
    )
