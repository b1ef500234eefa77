"""A chain at work: each agent in turn, and the metric on the last one's reply."""

import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from coachbox.configs.schemas.chain import ChainConfig
from coachbox.llm import Account, LLMClient, PromptTooLongError, Reply, Request
from coachbox.llm.api.answers import NOT_GIVEN, SERVER_FAULTS
from coachbox.trainers.evaluation.examples import score_examples
from coachbox.trainers.tasks import Example, Metric, Score, create_metric
from coachbox.trainers.textgrad.chain.wording import Wording

_MOCK_REPLY = "The mock model has no answer."


class ChainResult(NamedTuple):
    """What a chain made of one example."""

    example: Example
    replies: dict[str, Reply]
    score: Score | None
    """None if the metric could not tell, or the server refused a prompt as too long."""
    draw: str = ""


class ChainReplies(NamedTuple):
    """Every agent's reply to a query. The last is the answer, unless a server has failed one."""

    by_agent: dict[str, Reply]

    @property
    def text(self) -> str:
        return self._deciding.text

    @property
    def problem(self) -> str | None:
        return self._deciding.problem

    @property
    def _deciding(self) -> Reply:
        *earlier, last = self.by_agent.values()
        return next((reply for reply in earlier if reply.problem in SERVER_FAULTS), last)


class Chain:
    """Safe across threads. The account remembers replies, so an agent is asked again only when
    its own text or an earlier agent's reply has changed."""

    def __init__(self, config: ChainConfig, account: Account) -> None:
        self.config = config
        self.wording = Wording(config)
        self._clients = ExitStack()
        acting, judging = config.models_in_use()
        self.actor = self.critic = self._clients.enter_context(LLMClient(acting, account))
        if judging != acting:
            self.critic = self._clients.enter_context(LLMClient(judging, account))

    def create_metric(self) -> Metric:
        """The config's metric. This runs the file of one that is the user's."""
        assert self.config.metric
        return create_metric(self.config.metric, self.critic)

    def ask(self, agent: str, policy: str, message: str, draw: str = "") -> Reply:
        """One agent's reply. Above temperature 0, each `draw` is another sample."""
        temperature = self.config.actor_temperature
        request = Request(
            message,
            role="actor",
            agent=agent,
            system=policy,
            temperature=temperature,
            max_tokens=self.config.max_response_tokens,
            draw=draw if temperature else "",
            mock_reply=_MOCK_REPLY,
        )
        try:
            return self.actor.complete(request)
        except PromptTooLongError:  # One long query, or a wordy rewrite, must not end the run.
            return Reply("", NOT_GIVEN)

    def answer(self, texts: Mapping[str, str], query: str, draw: str = "") -> dict[str, Reply]:
        """Every agent's reply, in order."""
        replies: dict[str, Reply] = {}
        for agent, policy in texts.items():
            earlier = {name: said(reply) for name, reply in replies.items()}
            replies[agent] = self.ask(agent, policy, self.wording.message(query, earlier), draw)
        return replies

    def attempts(
        self, texts: Mapping[str, str], examples: Sequence[Example], metric: Metric, draw: str = ""
    ) -> list[ChainResult]:
        """The examples answered side by side, and scored. No last reply scores 0."""
        scored = score_examples(
            lambda example: ChainReplies(self.answer(texts, example.query, draw)),
            examples,
            metric,
            threads=self.actor.config.max_concurrency,
            check=self.actor.account.check,
        )
        return [
            ChainResult(example, given.by_agent, None if math.isnan(score.value) else score, draw)
            for (given, score), example in zip(scored, examples, strict=True)
        ]

    def close(self) -> None:
        self._clients.close()


def said(reply: Reply) -> str:
    """A reply as later agents and the critic read it."""
    return f"(The reply was {reply.problem}.)" if reply.problem else reply.text
