"""The clipped PPO loss (Schulman et al., 2017), for one agent, a team or the seats of a game."""

import jax.numpy as jnp
from jax import Array

from coachbox.configs.schemas.ppo import PPOConfig
from coachbox.trainers.ppo.batches import Batch
from coachbox.trainers.ppo.networks.agent import Agent, Params, Prediction

Stats = dict[str, Array]


def predict_batch(params: Params, batch: Batch, agent: Agent) -> Prediction:
    """The policy and values of `params` at each step, with the rollout's masks and memories."""
    if batch.ended is None:
        return agent.predict(params, batch.sight)[0]
    return agent.predict_sequences(params, batch.sight, batch.memory, batch.ended)


def compute_ppo_loss(
    params: Params, batch: Batch, agent: Agent, config: PPOConfig
) -> tuple[Array, Stats]:
    """The loss of `params` on a batch, and its parts.

    A team shares its advantage, but each agent has its own probability ratio, as in MAPPO
    (Yu et al., 2022): a joint ratio over twenty agents would be clipped almost at once.
    """

    def mean(values: Array) -> Array:
        return jnp.mean(values, where=batch.sight.present)

    policy, values = predict_batch(params, batch, agent)
    log_ratio = policy.log_prob(batch.actions) - batch.log_probs
    ratio = jnp.exp(log_ratio)
    clipped = jnp.clip(ratio, 1 - config.clip_coef, 1 + config.clip_coef)
    advantages = batch.advantages
    if config.normalize_advantages:
        advantages -= mean(advantages)
        advantages /= jnp.sqrt(mean(advantages**2)) + 1e-8

    policy_loss = -mean(jnp.minimum(ratio * advantages, clipped * advantages))
    value_loss = 0.5 * mean(jnp.square(values - batch.returns))
    entropy = mean(policy.entropy())

    loss = policy_loss + config.vf_coef * value_loss - config.ent_coef * entropy
    return loss, {
        "policy_loss": policy_loss,
        "value_loss": value_loss,
        "entropy": entropy,
        "approx_kl": mean(ratio - 1 - log_ratio),
        "clip_fraction": mean(ratio != clipped),
    }
