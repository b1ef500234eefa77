"""From a rollout to the batches that the loss is taken on."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from coachbox.envs.core.spec import Sight
from coachbox.trainers.ppo.advantages import generalised_advantages
from coachbox.trainers.ppo.league.rival import rival_seats
from coachbox.trainers.ppo.networks.agent import Memory
from coachbox.trainers.ppo.rollouts.experience import Experience, Transition
from coachbox.trainers.ppo.state import TrainState


class Batch(NamedTuple):
    """What to learn from: single steps in any order, or for a recurrent agent whole sequences.

    `...` is [step] for the first, and [sequence, time] for the second.
    """

    sight: Sight  # [..., agent, *shape]
    actions: Array  # [..., agent, *shape]
    log_probs: Array  # [..., agent], under the policy that acted
    advantages: Array  # [..., agent or 1]
    returns: Array  # [..., agent or 1]
    memory: Memory = None  # [sequence, player, *shape], before the first step
    ended: Array | None = None  # [sequence, time]


def to_batch(state: TrainState, experience: Experience) -> Batch:
    """Compute advantages and returns, as a `Batch` with a leading axis of `state.shards`."""
    config, steps, seats = state.config, experience.steps, state.agent.spec.seats
    rewards = _rewards_to_learn(state, steps)
    if steps.sight.seat is not None:
        acting = steps.sight.seat[..., None] == jnp.arange(seats)
    elif steps.sight.present is not None:
        acting = steps.sight.present
    else:
        acting = jnp.ones((len(rewards), 1, 1), bool)
    terminated, truncated = steps.terminated[..., None], steps.truncated[..., None]
    if steps.player_terminated is not None and steps.player_truncated is not None:
        terminated = terminated | steps.player_terminated
        truncated = truncated | steps.player_truncated
    rivals: Any = None if state.rival is None else rival_seats(config, 0, config.num_envs)
    advantages = generalised_advantages(
        rewards,
        steps.values,
        acting,
        steps.final_values,
        terminated,
        truncated,
        config.gamma,
        config.gae_lambda,
        # The critic can't value a state in which another policy is to move.
        no_final_value=False if rivals is None else rivals[:, None] >= 0,
    )
    if seats > 1:
        advantages = advantages.sum(axis=-1, keepdims=True)  # Only the mover's is not 0.
    sight = steps.sight
    if rivals is not None:  # Only the learner's own moves are learned from.
        sight = sight._replace(present=(sight.seat != rivals)[..., None])
    batch = Batch(sight, steps.actions, steps.log_probs, advantages, advantages + steps.values)

    if experience.memory is not None:
        batch = batch._replace(ended=steps.next_dones)
    batch = jax.tree.map(lambda leaf: leaf.swapaxes(0, 1), batch)
    axes = 2 if experience.memory is None else 1
    sharded: Batch = jax.tree.map(
        lambda leaf: leaf.reshape(state.shards, -1, *leaf.shape[axes:]),
        batch._replace(memory=experience.memory),
    )
    return sharded


def _rewards_to_learn(state: TrainState, steps: Transition) -> Array:
    """The reward model's rewards if there is one, and else the environment's, scaled."""
    config, sight, rewards = state.config, steps.sight, steps.rewards
    if state.reward_model is not None:
        taken, spec = state.agent.to_env(steps.actions), state.agent.spec
        learned = state.reward_model.rewards(spec, sight.observations, taken, sight.present)
        scale = 3 * max(1 - config.gamma, 0.005)  # Values then stay near 1.
        return jnp.broadcast_to(scale * learned[..., None], rewards.shape)
    if "returns" in state.batch_stats:
        rewards = state.batch_stats["returns"].scaled(rewards)
    return rewards * config.reward_scale


def minibatch(state: TrainState, batch: Batch, indices: Array) -> Batch:
    """Take the same indices from every shard, so no data moves, and scale the observations."""

    def take(leaf: Array) -> Array:
        taken = jnp.asarray(leaf).at[:, indices].get(mode="promise_in_bounds")
        return taken.reshape(-1, *leaf.shape[2:])

    chosen: Batch = jax.tree.map(take, batch)
    return chosen._replace(sight=state.agent.inputs(chosen.sight, state.batch_stats))
