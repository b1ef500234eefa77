"""Your own PPO loop with a changed loss. Start it, then watch with `coachbox attach own-loop`."""

from functools import partial

import jax

from coachbox.trainers import ppo
from coachbox.trainers.host import open_run

sizes = {"total_timesteps": 400_000, "num_steps": 16, "num_minibatches": 4, "update_epochs": 2}
task, network = ppo.MemorySequence(num_stations=2), ppo.RNNAgent(rnn="gru")
config = ppo.TrainingConfig(env=task, agent=network, learning_rate=3e-3, gamma=0.9, **sizes)
ppo.start_jax(config.device)
state = ppo.create_state(config, env := ppo.create_env(config.env))


def loss_with_kl_penalty(params, batch):
    loss, stats = ppo.compute_ppo_loss(params, batch, state.agent, config)
    return loss + 0.5 * stats["approx_kl"], stats


collect = jax.jit(partial(ppo.rollout, env=env))
learn = jax.jit(partial(ppo.update_policy, loss_fn=loss_with_kl_penalty))
with open_run("own-loop", on_save=lambda: ppo.save_checkpoint(folder, state)) as context:
    folder = context.run.checkpoints
    while state.steps < config.total_timesteps:
        context.check()  # Waits here while paused, and leaves the block when stopped.
        state, experience = collect(state)
        state, losses = learn(state, experience)
        context.report(state.steps, {"reward": experience.steps.rewards.mean(), **losses})
    ppo.save_checkpoint(folder, state)
    print(ppo.evaluate_policy(state, episodes=100))
