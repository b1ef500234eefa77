"""Typed settings, and reading them from presets, files and the command line."""

from coachbox.configs.agents import AgentConfig as AgentConfig
from coachbox.configs.builtin_envs import Pistonball as Pistonball
from coachbox.configs.changes import with_values
from coachbox.configs.env_config import EnvConfig as EnvConfig
from coachbox.configs.errors import ConfigError
from coachbox.configs.loader import load_config
from coachbox.configs.ppo import PPOConfig as PPOConfig
from coachbox.configs.schema import RunConfig

__all__ = ["ConfigError", "RunConfig", "load_config", "with_values"]
