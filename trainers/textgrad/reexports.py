"""This package's public names that are defined in other packages."""

from coachbox.configs.schemas.textgrad import TextGradConfig as TrainingConfig
from coachbox.llm import LLMConfig, TokenTracker, get_llm_config, list_available_models
