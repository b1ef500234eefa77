"""Whether a network acts sooner on a CPU than after a trip to a GPU and back."""

from functools import lru_cache
from typing import Any

import jax

from coachbox.trainers.ppo.networks.agent import Agent
from coachbox.trainers.ppo.networks.inputs import blank_sight

_MOST_OPERATIONS = 1e8
"""About 2 ms of one core, which is what the trip and the workers' messages cost."""


def acts_on_a_cpu(agent: Agent, num_envs: int, device: Any) -> bool:
    """Whether to choose the actions of so many environments on a CPU, beside this device."""
    return device.platform == "cpu" or _operations(agent) * num_envs < _MOST_OPERATIONS


@lru_cache(maxsize=8)
def _operations(agent: Agent) -> float:
    """The floating-point operations of one step in one environment."""
    with jax.default_device("cpu"):
        params = jax.eval_shape(agent.init, jax.random.key(0))
        sight, memory = blank_sight(agent.spec, 1), agent.blank_memory(1)
        costs: Any = jax.jit(agent.forward).lower(params, {}, sight, memory).cost_analysis()
    return float(costs["flops"])
