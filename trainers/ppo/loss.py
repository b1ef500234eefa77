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
    params: Params, batch: Batch, agent: Agent, config: PPOConfig, progress: Array | float = 0.0
) -> tuple[Array, Stats]:
    """The loss of `params` on a batch, and its parts.

    A team shares its advantage, but each agent has its own probability ratio, as in MAPPO
    (Yu et al., 2022): a joint ratio over twenty agents would be clipped almost at once.
    `progress` is the share of the run that is over, for `final_ent_coef`.
    """

    def mean(values: Array) -> Array:
        if (present := batch.sight.present) is None:
            return jnp.mean(values)
        return jnp.where(present.any(), jnp.mean(values, where=present | ~present.any()), 0)

    policy, values = predict_batch(params, batch, agent)
    log_ratio = policy.log_prob(batch.actions) - batch.log_probs
    ratio = jnp.exp(log_ratio)
    clipped = jnp.clip(ratio, 1 - config.clip_coef, 1 + config.clip_coef)
    advantages = batch.advantages
    if config.normalize_advantages:
        advantages -= mean(advantages)
        advantages /= jnp.sqrt(mean(advantages**2)) + 1e-8

    policy_loss = -mean(jnp.minimum(ratio * advantages, clipped * advantages))
    errors = jnp.square(values - batch.returns)
    if config.clip_vloss:
        old, reach = batch.returns - batch.advantages, config.vf_clip_coef or config.clip_coef
        held = jnp.clip(values, old - reach, old + reach)
        errors = jnp.maximum(errors, jnp.square(held - batch.returns))
    value_loss = 0.5 * mean(errors)
    entropy = mean(policy.entropy())

    ent_coef: Array | float = config.ent_coef
    if config.final_ent_coef is not None:
        ent_coef += progress * (config.final_ent_coef - config.ent_coef)
    loss = policy_loss + config.vf_coef * value_loss - ent_coef * entropy
    return loss, {
        "policy_loss": policy_loss,
        "value_loss": value_loss,
        "entropy": entropy,
        "approx_kl": mean(ratio - 1 - log_ratio),
        "clip_fraction": mean(ratio != clipped),
    }
