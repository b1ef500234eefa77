"""This package's public names that are defined in other packages."""

from coachbox.configs.schemas.agents import (
    AgentConfig,
    Conv,
    RNNAgent,
    duel_agent,
    large_cnn_agent,
    mlp_agent,
    simple_cnn_agent,
)
from coachbox.configs.schemas.ppo import PPOConfig as TrainingConfig
from coachbox.envs import MemorySequence, NavigationWalls, create_env, create_vector_env
from coachbox.trainers.devices import start_jax

Args = TrainingConfig
MettaAgent = AgentConfig
