"""Typed settings, and reading them from presets, files and the command line."""

from coachbox.configs.agents import AgentConfig
from coachbox.configs.builtin_envs import Pistonball
from coachbox.configs.env_config import EnvConfig
from coachbox.configs.errors import ConfigError
from coachbox.configs.loader import load_config
from coachbox.configs.ppo import PPOConfig
from coachbox.configs.schema import RunConfig

__all__ = [
    "AgentConfig",
    "ConfigError",
    "EnvConfig",
    "PPOConfig",
    "Pistonball",
    "RunConfig",
    "load_config",
]
