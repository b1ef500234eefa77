"""The one client for language models: any OpenAI-compatible server, metered and capped."""

from coachbox.configs.providers import list_available_models
from coachbox.configs.schemas.llm import LLMConfig, get_llm_config
from coachbox.configs.schemas.llm import choose_model as choose_model
from coachbox.llm.account import Account as Account
from coachbox.llm.account import MemoryAccount
from coachbox.llm.client import LLMClient
from coachbox.llm.errors import ModelError, PromptTooLongError
from coachbox.llm.messages import Reply, Request
from coachbox.llm.readiness import require_ready as require_ready
from coachbox.llm.tracker import TokenTracker
from coachbox.runlog.records.events import Usage
from coachbox.runlog.storage.spending import Budget, OverBudgetError

__all__ = [
    "Budget",
    "LLMClient",
    "LLMConfig",
    "MemoryAccount",
    "ModelError",
    "OverBudgetError",
    "PromptTooLongError",
    "Reply",
    "Request",
    "TokenTracker",
    "Usage",
    "get_llm_config",
    "list_available_models",
]
