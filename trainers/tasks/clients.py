"""The model clients of a run, and of a public class that is used without one."""

from contextlib import ExitStack
from typing import Any

from coachbox.configs.schemas.llm import LLMConfig, LLMRunConfig
from coachbox.llm import Account, LLMClient

ModelSetting = LLMClient | LLMConfig | dict[str, Any] | str | None


class Clients(ExitStack):
    """`actor` answers, and `critic` judges and rewrites. For one model they are one client."""

    def __init__(self, actor: LLMConfig, critic: LLMConfig, account: Account) -> None:
        super().__init__()
        self.actor = self.critic = self.enter_context(LLMClient(actor, account))
        if critic != actor:
            self.critic = self.enter_context(LLMClient(critic, account))


def client_for(model: str, llm_config: ModelSetting) -> LLMClient:
    """The client of `llm_config`, or else of the model with this name. Nothing is started yet."""
    if isinstance(llm_config, LLMClient):
        return llm_config
    named = {"trainer": "textgrad", "model": model, "llm_config": llm_config}
    return LLMClient(LLMRunConfig.model_validate(named).get_llm_config())
