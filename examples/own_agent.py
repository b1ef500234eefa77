"""A config with an encoder of your own: `coachbox train examples/own_agent.py`."""

import flax.linen as nn

from coachbox.trainers import ppo


class Normed(nn.Module):
    """From a batch of observations to a batch of vectors."""

    width: int

    @nn.compact
    def __call__(self, windows):
        return nn.relu(nn.LayerNorm()(nn.Dense(self.width)(windows.reshape(len(windows), -1))))


config = ppo.TrainingConfig(
    env=ppo.NavigationWalls(width=40, height=40),
    agent=ppo.AgentConfig(encoder=Normed(width=96), actor_layers=[64], critic_layers=[64]),
    total_timesteps=1_000_000,
    num_steps=32,
    num_minibatches=8,
    learning_rate=3e-3,
    gamma=0.95,
)
