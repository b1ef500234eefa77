"""Environments: in JAX for training, and on the host for scores, recordings and pictures."""

from coachbox.configs.builtin_envs import (
    CartPole,
    ConnectFour,
    MemorySequence,
    NavigationMaze,
    NavigationWalls,
    Pistonball,
)
from coachbox.configs.duel.settings import Duel
from coachbox.configs.env_config import EnvConfig
from coachbox.configs.external_envs import ExternalEnv
from coachbox.configs.ygopro import YGOPro
from coachbox.envs.errors import EnvError
from coachbox.envs.host_env import HostEnv, HostStep
from coachbox.envs.registry import create_env, create_host_env, create_vector_env, is_jax_env
from coachbox.envs.spec import Briefing, EnvSpec, ObservationField, Sight
from coachbox.envs.vector_env import VectorEnv

__all__ = [
    "Briefing",
    "CartPole",
    "ConnectFour",
    "Duel",
    "EnvConfig",
    "EnvError",
    "EnvSpec",
    "ExternalEnv",
    "HostEnv",
    "HostStep",
    "MemorySequence",
    "NavigationMaze",
    "NavigationWalls",
    "ObservationField",
    "Pistonball",
    "Sight",
    "VectorEnv",
    "YGOPro",
    "create_env",
    "create_host_env",
    "create_vector_env",
    "is_jax_env",
]
