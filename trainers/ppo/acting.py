"""What both kinds of rollout ask of the agent at each step."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from coachbox.envs.spec import Sight
from coachbox.trainers.ppo.agent import Agent, Memory, Params
from coachbox.trainers.ppo.inputs import BatchStats


class Choice(NamedTuple):
    """Every agent's move, and what the networks thought of it."""

    actions: Array  # [env, agent, ...]
    log_probs: Array  # [env, agent]
    values: Array  # [env, agent or 1]


def choose(
    agent: Agent, params: Params, stats: BatchStats, sight: Sight, memory: Memory, key: Array
) -> tuple[Choice, Memory]:
    """Sample actions, and step the memory."""
    (policy, values), memory = agent.predict(params, agent.inputs(sight, stats), memory)
    actions = policy.sample(key)
    return Choice(actions, policy.log_prob(actions), values), memory


def final_values(
    agent: Agent, params: Params, stats: BatchStats, sight: Sight, memory: Memory
) -> Array:
    """What each player may still expect where its trajectory is cut off, as [env, player].

    Only the seat to move has an observation. The others get the opposite of its value, or in a
    game that is not zero-sum the same.
    """
    (_, values), _ = agent.predict(params, agent.inputs(sight, stats), memory)
    spec = agent.spec
    if sight.seat is not None:
        others = -1 / (spec.seats - 1) if spec.zero_sum else 1
        return values * jnp.where(sight.seat[:, None] == jnp.arange(spec.seats), 1, others)
    return values if sight.present is None else values * sight.present
