"""The two model clients of a run."""

from contextlib import ExitStack

from coachbox.configs.schemas.llm import LLMConfig
from coachbox.llm import Account, LLMClient


class Clients(ExitStack):
    """`actor` answers, and `critic` judges and rewrites. For one model they are one client."""

    def __init__(self, actor: LLMConfig, critic: LLMConfig, account: Account) -> None:
        super().__init__()
        self.actor = self.critic = self.enter_context(LLMClient(actor, account))
        if critic != actor:
            self.critic = self.enter_context(LLMClient(critic, account))
