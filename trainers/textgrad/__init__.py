"""TextGrad on teams of language agents: a critic reads episodes, an optimizer rewrites texts."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from coachbox.configs.chain import ChainConfig
from coachbox.configs.textgrad import TextGradConfig as TrainingConfig
from coachbox.llm import LLMConfig, TokenTracker, get_llm_config, list_available_models
from coachbox.trainers.textgrad.chain.checkpoints import SavedChain
from coachbox.trainers.textgrad.chain.loading import load_chain
from coachbox.trainers.textgrad.evaluator import ParadigmEvaluator
from coachbox.trainers.textgrad.formatter import TrajectoryFormatter
from coachbox.trainers.textgrad.generator import EpisodeGenerator
from coachbox.trainers.textgrad.manager import PolicyManager
from coachbox.trainers.textgrad.trainer import MonteCarloTrainer

if TYPE_CHECKING:
    from coachbox.trainers.textgrad.optimizer import PolicyOptimizer

__all__ = [
    "ChainConfig",
    "EpisodeGenerator",
    "LLMConfig",
    "MonteCarloTrainer",
    "ParadigmEvaluator",
    "PolicyManager",
    "PolicyOptimizer",
    "SavedChain",
    "TokenTracker",
    "TrainingConfig",
    "TrajectoryFormatter",
    "get_llm_config",
    "list_available_models",
    "load_chain",
]

_LATE = {"PolicyOptimizer": "optimizer"}


def __getattr__(name: str) -> Any:
    """What needs the textgrad package comes only when asked for, as that takes seconds to load."""
    if name not in _LATE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"{__name__}.{_LATE[name]}:{name}")
