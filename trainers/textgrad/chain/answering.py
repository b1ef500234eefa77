"""A chain at work: each agent in turn, and the metric on the last one's reply."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from coachbox.configs.schemas.chain import ChainConfig
from coachbox.llm import Account, LLMClient, PromptTooLongError, Reply, Request
from coachbox.llm.api.answers import MISPARSED
from coachbox.trainers.tasks import Example, Metric, Score, UnscorableError, create_metric
from coachbox.trainers.textgrad.chain.wording import Wording

_MOCK_REPLY = "The mock model has no answer."
_NOT_GIVEN = Reply("", "not given, as the prompt was too long")


class ChainResult(NamedTuple):
    """What a chain made of one example."""

    example: Example
    replies: dict[str, Reply]
    score: Score | None
    """None if the metric could not tell, or the server refused a prompt as too long."""
    draw: str = ""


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
            return _NOT_GIVEN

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

        def attempt(example: Example) -> ChainResult:
            replies = self.answer(texts, example.query, draw)
            *_, last = replies.values()
            # A server's fault is no answer to grade.
            if any(one is _NOT_GIVEN or one.problem in MISPARSED for one in replies.values()):
                return ChainResult(example, replies, None, draw)
            try:
                score = Score(0.0, said(last)) if last.problem else metric(example, last.text)
            except UnscorableError:
                return ChainResult(example, replies, None, draw)
            return ChainResult(example, replies, score, draw)

        return self.actor.map(attempt, examples)

    def close(self) -> None:
        self._clients.close()


def said(reply: Reply) -> str:
    """A reply as later agents and the critic read it."""
    return f"(The reply was {reply.problem}.)" if reply.problem else reply.text
