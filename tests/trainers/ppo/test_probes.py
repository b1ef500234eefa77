"""PPO learns the known answers, which each classic mistake would spoil."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from coachbox.envs import Sight
from coachbox.trainers import ppo
from coachbox.trainers.ppo.batches import to_batch

pytestmark = pytest.mark.slow

SIGNS = np.float32([[[-1], [1]]])
LSTM = {"shared_layers": [16], "rnn": "lstm", "rnn_size": 16, "actor_layers": [16]}


def predict(state, observations, /, **more):
    sight = state.agent.inputs(Sight(observations, **more), state.batch_stats)
    return state.agent.predict(state.params, sight, state.agent.blank_memory(len(observations)))[0]


def mean_return(experience):
    totals = experience.episode_totals()
    return totals["episodic_return"] / totals["episodes"]


@pytest.mark.parametrize("probe", ["Climb", "HostClimb"])
@pytest.mark.parametrize(("ends", "values"), [("terminated", [0, 1]), ("truncated", [1, 2])])
def test_a_time_limit_is_valued_from_the_true_last_observation(lab, probe, ends, values):
    state, _ = lab.trained(probe, {"ends": ends})
    found = predict(state, SIGNS.swapaxes(0, 1)).values
    np.testing.assert_allclose(found[:, 0], values, atol=0.1)


def test_a_shared_actor_learns_each_agents_part_from_the_teams_reward(lab):
    state, experience = lab.trained("Signs")
    assert mean_return(experience) > 1.95
    np.testing.assert_allclose(predict(state, SIGNS, state=SIGNS[..., 0]).values, [[2]], atol=0.1)


def test_agents_with_their_own_rewards_have_their_own_values(lab):
    state, _ = lab.trained("Signs", {"own_rewards": True})
    values = predict(state, SIGNS, state=SIGNS[..., 0]).values
    np.testing.assert_allclose(values, [[1, 3]], atol=0.15)


def test_continuous_actions_find_their_target(lab):
    state, _ = lab.trained("Signs", {"actions": "continuous"})
    policy = predict(state, SIGNS, state=SIGNS[..., 0]).policy
    np.testing.assert_allclose(policy.mean, SIGNS / 2, atol=0.1)


def test_several_choices_at_once_each_keep_to_their_own_options(lab):
    state, env = lab.start("Signs", {"actions": "several"})
    assert lab.train(state, env, updates=1)[1].steps.actions.max((0, 1, 2)).tolist() == [1, 2]
    assert mean_return(lab.train(state, env)[1]) > 3.9


@pytest.mark.parametrize("rnn", ["lstm", "gru", None])
def test_only_a_recurrent_agent_remembers_a_cue(lab, rnn):
    _, experience = lab.trained("Cue", agent=LSTM | {"rnn": rnn}, gamma=0.9, learning_rate=0.01)
    assert mean_return(experience) > 0.95 if rnn else mean_return(experience) < 0.7


@pytest.mark.parametrize("probe", ["Cue", "Duel", "Forbidden", "Huge", "HostClimb"])
def test_learning_sees_each_step_exactly_as_acting_did(lab, probe):
    """Memory resets, seats, masks and normalisers, in a rollout that starts mid-episode."""
    state, env = lab.start(probe, agent=LSTM, normalize_observations=True)
    state, experience = ppo.rollout(lab.train(state, env, updates=4)[0], env)

    def gaps(params, batch):
        policy, values = ppo.predict_batch(params, batch, state.agent)
        return 0.0, {
            "policy": abs(policy.log_prob(batch.actions) - batch.log_probs).max(),
            "value": abs(values - (batch.returns - batch.advantages)).max(),
        }

    _, stats = ppo.update_policy(state.replace(learning_rate=0.0), experience, gaps)
    assert stats["policy"] < 1e-5
    assert stats["value"] < 1e-3


def test_memory_is_blank_at_a_new_episode_and_one_seat_never_touches_the_others(lab):
    def held(num_steps):
        state, env = lab.start("Duel", agent=LSTM, num_steps=num_steps)
        _, outputs = ppo.rollout(state, env)[0].episodes.memory
        return outputs.any(axis=(0, 2)).tolist()

    assert [held(2), held(3)] == [[True, False], [False, False]]


def test_an_illegal_action_is_never_taken_and_adds_no_entropy(lab):
    _, experience = lab.trained("Forbidden")
    assert experience.steps.rewards.max() == 2
    assert mean_return(experience) == pytest.approx(5 / 3, abs=0.12)
    fresh, env = lab.start("Forbidden")
    _, stats = ppo.update_policy(*ppo.rollout(fresh.replace(learning_rate=0.0), env))
    assert stats["entropy"] == pytest.approx(np.log(2), abs=1e-3)


def test_self_play_credits_a_player_who_moves_twice_in_a_row(lab):
    state, _ = lab.trained("Duel", gamma=1, ent_coef=0.05)
    moves = np.uint8([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 1, 1]])[:, None]
    sight = Sight(jnp.asarray(moves), seat=np.array([0, 0, 1, 1]))
    policy, values = predict(state, sight.observations, seat=sight.seat)
    assert policy.logits.argmax(-1)[np.array([0, 1, 3]), 0].tolist() == [1, 0, 1]
    np.testing.assert_allclose(values[:3, 0], [1, 1, -1], atol=0.1)
    at_a_cut = state.agent.final_values(state.params, {}, sight, None)
    np.testing.assert_allclose(at_a_cut[:3], [[1, -1]] * 3, atol=0.1)


def test_an_image_and_a_number_are_read_together(lab):
    agent = {"conv_layers": [{"channels": 4}], "shared_layers": [32], "activation": "relu"}
    state, env = lab.start("Spot", agent=agent)
    assert mean_return(lab.train(state, env, rate=0.005)[1]) > 0.95


def test_normalising_makes_huge_numbers_learnable(lab):
    state, experience = lab.trained("Huge", normalize_observations=True, normalize_rewards=True)
    assert mean_return(experience) > 950
    assert abs(experience.steps.values).max() < 10.5
    seen = jax.device_get(state.batch_stats["observations"])
    np.testing.assert_allclose([seen.mean[0], seen.variance[0]], [5000, 1], atol=0.05)
    assert mean_return(lab.trained("Huge")[1]) < 700


def test_actions_far_from_zero_are_learned_and_any_pytree_is_saved(lab):
    fresh, env = lab.start("Thermostat")
    saved = ppo.save_checkpoint("folder", lab.train(fresh, env)[0])
    state = ppo.load_checkpoint(saved, fresh)
    np.testing.assert_allclose(
        predict(state, SIGNS.swapaxes(0, 1)).policy.mean.ravel(), [20, 25], atol=0.5
    )
    assert state.episodes.env_states.sign.shape == (32,)


def test_a_player_who_is_out_expects_nothing_more_when_the_game_is_cut_off(lab):
    state, experience = ppo.rollout(*lab.start("Knockout"))
    first, second, third = experience.steps.final_values[-1, 0]
    assert (first, second) == (0, -third) != (0, 0)
    assert to_batch(state, experience).returns[0, 0] == pytest.approx(-1)
