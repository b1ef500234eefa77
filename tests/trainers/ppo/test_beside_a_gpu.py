"""What PPO does otherwise beside a GPU, as far as a CPU can show it."""

from types import SimpleNamespace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

from coachbox.configs.schemas.agents import AgentConfig, nature_cnn_agent
from coachbox.envs import EnvSpec
from coachbox.envs.core.jax_env import batched
from coachbox.trainers.ppo.networks.agent import Agent
from coachbox.trainers.ppo.networks.cost import acts_on_a_cpu

GPU, CPU = SimpleNamespace(platform="gpu"), SimpleNamespace(platform="cpu")
SMALL = AgentConfig(), Box(-1, 1, (8,))
ATARI = nature_cnn_agent(), Box(0, 255, (84, 84, 4), np.uint8)


@pytest.mark.parametrize(
    ("network", "envs", "device", "on_a_cpu"),
    [
        (SMALL, 64, GPU, True),
        (ATARI, 1, GPU, True),
        (ATARI, 16, GPU, False),
        (ATARI, 16, CPU, True),
    ],
)
def test_only_much_work_is_worth_the_trip_to_a_gpu(network, envs, device, on_a_cpu):
    config, seen = network
    agent = Agent(config, EnvSpec(1, seen, Discrete(4)))
    assert acts_on_a_cpu(agent, envs, device) == on_a_cpu


def test_an_environment_multiplies_matrices_in_full_precision():
    program = jax.make_jaxpr(batched(lambda state: jnp.eye(3) @ state))(jnp.ones((2, 3)))
    assert "HIGHEST" in str(program)
