"""What a loop of the user's own relies on, beside the three pure functions."""

import jax
import numpy as np
import pytest

from coachbox.configs import ConfigError
from coachbox.trainers import ppo


def test_a_ready_made_agent_unpacks_into_another():
    agent = ppo.MettaAgent(**{**ppo.simple_cnn_agent(), "rnn": "gru"})
    assert agent == ppo.simple_cnn_agent(rnn="gru")


def test_a_state_starts_from_the_configs_checkpoint(lab):
    state, env = lab.start("Cue")
    trained = jax.tree.map(lambda leaf: np.asarray(leaf) + 1, state.params)
    saved = ppo.save_checkpoint("saved", state.replace(params=trained, updates=np.int32(3)))
    config = ppo.TrainingConfig(**lab.values("Cue", checkpoint=saved))
    continued = ppo.create_state(config, env)
    assert continued.steps == 0
    assert jax.tree.all(jax.tree.map(np.array_equal, continued.params, trained))

    with pytest.raises(ConfigError, match="init_from: only a run imitates"):
        ppo.create_state(ppo.TrainingConfig(**lab.values("Cue", init_from="random")), env)


@pytest.mark.slow
@pytest.mark.parametrize("in_jax", [True, False])
def test_a_transition_tells_its_logits_its_episodes_ends_and_who_moved(in_jax):
    sizes = {"total_timesteps": 1, "local_num_envs": 1, "num_steps": 48, "num_minibatches": 1}
    config = ppo.Args(env_id="connect4", agent={"actor_layers": [], "critic_layers": []}, **sizes)
    env = ppo.create_env(config.env) if in_jax else ppo.create_vector_env(config.env, 1, workers=0)
    steps = jax.device_get(ppo.rollout(ppo.create_state(config, env), env)[1].steps)

    chosen = np.take_along_axis(jax.nn.log_softmax(steps.logits), steps.actions[..., None], -1)
    np.testing.assert_allclose(chosen[..., 0], steps.log_probs, atol=1e-5)
    assert steps.next_dones.any()
    assert steps.dones[1:].tolist() == steps.next_dones[:-1].tolist()
    assert steps.mains[:4, 0].tolist() == [True, False, True, False]
    assert [bool(board.any()) for board in steps.obs[:2]] == [False, True]


def test_a_buffer_gathers_steps_of_its_size_and_puts_them_on_its_device():
    def step(reward, envs=2):
        return ppo.Transition(*[np.full((envs, 1), reward, np.float32)] * 10)

    buffer = ppo.ExperienceBuffer(num_envs=2, rollout_length=2, device="cpu")
    with pytest.raises(ValueError, match="3 environments, not 2"):
        buffer.add(step(0, envs=3))
    buffer.add(step(1))
    buffer.add(step(2))
    with pytest.raises(ValueError, match="holds its 2 steps"):
        buffer.add(step(3))
    rewards = buffer.experience().steps.rewards
    assert isinstance(rewards, jax.Array)
    assert rewards[..., 0].tolist() == [[1, 1], [2, 2]]
