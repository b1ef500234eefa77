"""Making a client from any of the ways in which the public classes take a model."""

from typing import Any

from coachbox.configs.schemas.llm import LLMRunConfig
from coachbox.llm import LLMClient, LLMConfig

ModelSetting = LLMClient | LLMConfig | dict[str, Any] | str | None


def client_for(model: str, llm_config: ModelSetting) -> LLMClient:
    """The client of `llm_config`, or else of the model with this name. Nothing is started yet."""
    if isinstance(llm_config, LLMClient):
        return llm_config
    named = {"trainer": "textgrad", "model": model, "llm_config": llm_config}
    return LLMClient(LLMRunConfig.model_validate(named).get_llm_config())
