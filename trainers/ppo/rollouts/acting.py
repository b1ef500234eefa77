"""What both kinds of rollout ask of the agent at each step."""

import jax.numpy as jnp
from jax import Array

from coachbox.envs.core.spec import Sight
from coachbox.trainers.ppo.networks.agent import Agent, Memory, Params, Prediction
from coachbox.trainers.ppo.networks.inputs import BatchStats


def forward(
    agent: Agent, params: Params, stats: BatchStats, sight: Sight, memory: Memory
) -> tuple[Prediction, Memory]:
    """Run the agent on unscaled observations. Returns its prediction and the new memory."""
    return agent.predict(params, agent.inputs(sight, stats), memory)


def final_values(
    agent: Agent, params: Params, stats: BatchStats, sight: Sight, memory: Memory
) -> Array:
    """The values to bootstrap from where a trajectory is cut off, as [env, player].

    Only the seat to move has an observation. The others who are still in share the opposite of
    its value, or in a game that is not zero-sum each get the same.
    """
    (_, values), _ = forward(agent, params, stats, sight, memory)
    spec = agent.spec
    if sight.seat is not None:
        moving = sight.seat[:, None] == jnp.arange(spec.seats)
        waiting = ~moving if sight.seats_out is None else ~moving & ~sight.seats_out
        share = -1 / waiting.sum(axis=1, keepdims=True).clip(1) if spec.zero_sum else 1
        return values * jnp.where(moving, 1, waiting * share)
    return values if sight.present is None else values * sight.present
