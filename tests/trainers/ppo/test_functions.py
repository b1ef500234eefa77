"""The contracts of PPO's public functions."""

import zipfile

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from coachbox.configs import ConfigError, load_config
from coachbox.configs.code import load_code
from coachbox.envs import Sight
from coachbox.runlog import RunError
from coachbox.trainers import ppo
from coachbox.trainers.ppo.loops.base import learning_rate_at
from coachbox.trainers.ppo.networks.inputs import RunningStats

pytestmark = pytest.mark.slow


def test_a_rollout_keeps_each_episodes_totals_across_its_end(lab):
    state, env = lab.start("Cue")
    state, first = ppo.rollout(state, env)
    _, second = ppo.rollout(state, env)
    assert second.steps.totals.lengths[:, 0].tolist() == [3, 1, 2, 3, 1, 2, 3, 1]
    totals = first.episode_totals()
    assert (totals["episodes"], totals["episodic_length"]) == (64, 3 * 64)
    assert totals["episodic_return"] == first.steps.rewards.sum() > 0


def batch_of(state, log_ratios, present=None):
    """Two steps of two agents: a good one and a bad one."""
    sight = Sight(jnp.ones((2, 2, 1)), state=jnp.zeros((2, 2)), present=present)
    actions = jnp.array([[0, 0], [1, 1]])
    (policy, _), _ = state.agent.predict(state.params, sight)
    log_probs = policy.log_prob(actions) - np.array(log_ratios)
    return ppo.Batch(sight, actions, log_probs, jnp.array([[1.0], [-1.0]]), jnp.zeros((2, 1)))


def gradient_on(state, batch):
    differentiate = jax.grad(ppo.compute_ppo_loss, has_aux=True)
    return differentiate(state.params, batch, state.agent, state.config)


@pytest.mark.parametrize(("log_ratios", "clipped"), [([[0.0], [0.0]], 0), ([[1.0], [-1.0]], 1)])
def test_a_step_that_has_moved_far_enough_earns_no_gradient(lab, log_ratios, clipped):
    state, _ = lab.start("Signs", ent_coef=0, vf_coef=0)
    gradient, stats = gradient_on(state, batch_of(state, log_ratios))
    assert stats["clip_fraction"] == clipped
    assert any(leaf.any() for leaf in jax.tree.leaves(gradient)) != bool(clipped)


def test_an_agent_that_has_left_counts_for_nothing(lab):
    state, _ = lab.start("Signs", {"own_rewards": True})
    batch = batch_of(state, [[0, 5.0], [0, -5.0]], present=np.array([[True, False]] * 2))
    batch = batch._replace(
        advantages=jnp.array([[1.0, 99], [-1, 99]]), returns=jnp.array([[0, 99]] * 2)
    )
    _, stats = gradient_on(state, batch)
    assert (stats["clip_fraction"], stats["value_loss"], stats["policy_loss"]) == (0, 0, 0)


def test_an_update_uses_the_given_loss_and_the_states_learning_rate(lab):
    state, experience = ppo.rollout(*lab.start("Cue", num_minibatches=1))

    def only_one_bias(params, batch):
        return params["actor"]["out"]["bias"][0], {"steps": jnp.float32(len(batch.returns))}

    updated, stats = ppo.update_policy(state.replace(learning_rate=0.5), experience, only_one_bias)
    assert updated.params["actor"]["out"]["bias"].tolist() == pytest.approx([-0.5, 0], abs=1e-3)
    assert (stats["steps"], updated.steps) == (256, 256)


@pytest.mark.parametrize(("num_envs", "shards"), [(32, 1), (30, 2)])
def test_every_step_is_learned_from_once_in_each_pass(lab, num_envs, shards):
    state, experience = ppo.rollout(*lab.start("Cue", local_num_envs=num_envs, update_epochs=2))
    count = 8 * num_envs
    numbered = experience.steps._replace(actions=jnp.arange(count).reshape(8, num_envs, 1))

    def named(params, batch):
        return 0.0, {f"step {n}": 1.0 * jnp.sum(batch.actions == n) for n in range(0, count, 7)}

    _, stats = ppo.update_policy(
        state.replace(shards=shards), experience._replace(steps=numbered), named
    )
    assert {float(used) for name, used in stats.items() if name.startswith("step")} == {1 / 4}


def test_annealing_runs_from_the_full_rate_toward_zero(lab):
    values = lab.values("Cue", total_timesteps=4 * 256, learning_rate=1)
    annealed = ppo.TrainingConfig(**values, anneal_lr=True)
    assert [learning_rate_at(annealed, update) for update in range(4)] == [1, 0.75, 0.5, 0.25]
    assert learning_rate_at(ppo.TrainingConfig(**values), 3) == 1


def test_moments_in_parts_equal_those_of_the_whole_without_the_absent():
    samples = np.random.default_rng(0).normal(7, 3, (50, 2)).astype(np.float32)
    real = np.arange(30) < 20
    running = RunningStats.fresh((2,)).including(samples[:20]).including(samples[20:], real)
    np.testing.assert_allclose(running.mean, samples[:40].mean(0), rtol=1e-5)
    np.testing.assert_allclose(running.variance, samples[:40].var(0), rtol=1e-4)


def test_a_restored_state_goes_on_exactly_as_the_original(lab, tmp_path):
    """With the optimizer, normalisers, keys, memories and episodes."""
    settings = {"agent": ppo.RNNAgent(), "normalize_observations": True, "normalize_rewards": True}
    fresh, env = lab.start("Cue", **settings)
    state, path = lab.train(fresh, env, updates=2)[0], tmp_path / "saved.flax_model"
    ppo.save_checkpoint(path, state)
    assert zipfile.ZipFile(path).getinfo("state").compress_type == zipfile.ZIP_DEFLATED
    found, expected = (
        lab.train(one, env, 2)[0] for one in (ppo.load_checkpoint(path, fresh), state)
    )
    jax.tree.map(np.testing.assert_array_equal, found, expected)
    with pytest.raises(RunError, match="other networks"):
        ppo.load_checkpoint(path, lab.start("Cue")[0])


def test_yaml_builds_the_same_objects_as_python(lab, tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "env_id: navigation\nwidth: 40\nheight: 40\ntotal_timesteps: 1e6\nagent: simple_cnn_agent"
    )
    env = ppo.NavigationWalls(width=40, height=40)
    for assignments, agent in [
        ([], ppo.simple_cnn_agent()),
        (["agent.rnn=gru"], ppo.simple_cnn_agent(rnn="gru")),
        (["agent=RNNAgent"], ppo.RNNAgent()),
        (["agent=large_cnn_agent"], ppo.large_cnn_agent()),
    ]:
        expected = ppo.Args(env=env, agent=agent, total_timesteps=10**6)
        assert load_config("mine.yaml", assignments) == expected
        assert ppo.TrainingConfig(**expected.to_dict()) == expected
        state = jax.eval_shape(
            lambda c=expected: ppo.Agent(c.agent, ppo.create_env(env).spec).init(jax.random.key(0))
        )
        assert ("core" in state) == agent.recurrent


def test_an_agent_of_the_users_own_modules_is_stored_as_plain_data_and_learns(lab):
    encoder = load_code(f"{lab.probes}:Narrow", "encoder")(widths=(5,))
    agent = ppo.AgentConfig(encoder=encoder, core=nn.GRUCell(12), actor=nn.Dense(7))
    assert agent.to_dict()["encoder"] == {"module": f"{lab.probes}:Narrow", "args": {"widths": [5]}}
    state, experience = lab.trained("Cue", agent=agent.to_dict(), gamma=0.9)
    assert state.params["encoder"]["narrow"]["kernel"].shape == (1, 5)
    assert state.params["actor"]["hidden"]["kernel"].shape == (5 + 12, 7)
    assert experience.steps.rewards[experience.steps.terminated].mean() > 0.9


@pytest.mark.parametrize(
    ("probe", "agent", "message"),
    [
        ("Cue", "simple_cnn_agent", "needs an image"),
        ("Spot", "large_cnn_agent", "kernel of 3 does not fit the 1 x 1"),
        ("Cue", {"core": nn.Dense(3)}, "should be a flax.linen.RNNCellBase"),
        ("Cue", {"encoder": nn.BatchNorm(use_running_average=True)}, "keeps batch_stats"),
        ("Cue", {"encoder": nn.Dropout(0.5, deterministic=False)}, "draws random numbers"),
        ("Spot", {"encoder": nn.Dense(3)}, "own modules failed on observations of Dict"),
    ],
)
def test_an_agent_that_does_not_suit_its_environment_is_refused(lab, probe, agent, message):
    with pytest.raises(ConfigError, match=message):
        lab.start(probe, agent=agent)


@pytest.mark.parametrize("mode", ["discrete", "continuous"])
def test_what_is_learned_on_the_twin_wins_on_pettingzoo(lab, mode):
    changes = ["num_pistons=8", "max_cycles=40", f"action_mode={mode}", "local_num_envs=64"]
    config = load_config("pistonball-ppo", changes)
    env = ppo.create_env(config.env)
    state = ppo.create_state(config, env)
    before = ppo.evaluate_policy(state, episodes=20)
    after = ppo.evaluate_policy(lab.train(state, env, updates=50, rate=5e-3)[0], episodes=20)
    assert before.mean_return < 40
    assert after.mean_return > 85
    assert after.backend == "pettingzoo"
