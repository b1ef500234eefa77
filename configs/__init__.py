"""Typed settings, and reading them from presets, files and the command line."""

from coachbox.configs.changes import with_values
from coachbox.configs.errors import ConfigError
from coachbox.configs.loading.loader import load_config
from coachbox.configs.schemas.agents import AgentConfig as AgentConfig
from coachbox.configs.schemas.base import RunConfig
from coachbox.configs.schemas.envs.base import EnvConfig as EnvConfig
from coachbox.configs.schemas.envs.builtin import Pistonball as Pistonball
from coachbox.configs.schemas.envs.lookup import EnvRunConfig
from coachbox.configs.schemas.ppo import PPOConfig as PPOConfig

__all__ = ["ConfigError", "EnvRunConfig", "RunConfig", "load_config", "with_values"]
