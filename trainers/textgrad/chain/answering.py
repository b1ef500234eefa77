"""Answering a query with a chain of agents."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from coachbox.configs.schemas.chain import ChainConfig
from coachbox.llm import Account, PromptTooLongError, Reply, Request
from coachbox.llm.api.answers import NOT_GIVEN, SERVER_FAULTS
from coachbox.trainers.tasks.clients import Clients
from coachbox.trainers.tasks.templates import Templates

_MOCK_REPLY = "The mock model has no answer."


class ChainPrompts(Templates):
    """The JSON files in this folder, with the parts that those in `prompts_dir` replace."""

    def __init__(self, config: ChainConfig) -> None:
        assert config.metric
        names, options = list(config.texts), config.metric.to_dict()
        kind = options.pop("kind")
        given = {key: value for key, value in options.items() if value and key != "function"}
        always = {"order": ", then ".join(names), "last": names[-1], "metric": ""}
        super().__init__(Path(__file__).parent, config.prompts_dir, always)
        settings = f" Its settings: {json.dumps(given, ensure_ascii=False)}" if given else ""
        self._always["metric"] = self.fill("metrics", kind) + settings

    def message(self, query: str, earlier: Mapping[str, str]) -> str:
        """What an agent is sent: the query, with the replies of the agents before it."""
        if not earlier:
            return query
        replies = (self.fill("actor", "reply", agent=a, reply=text) for a, text in earlier.items())
        return self.fill("actor", "prompt", query=query, replies="\n\n".join(replies))

    def policies(self, texts: Mapping[str, str]) -> str:
        """Some agents' texts, each under its name."""
        return "\n\n".join(self.fill("critic", "policy", agent=a, policy=texts[a]) for a in texts)


class ChainReplies(NamedTuple):
    """Every agent's reply to a query, and the chain's response."""

    by_agent: dict[str, Reply]
    text: str
    problem: str | None


class Chain(Clients):
    """Asks each agent in turn, from any thread.

    The account remembers replies, so an agent is asked again only when its own text or an earlier
    agent's reply has changed.
    """

    def __init__(self, config: ChainConfig, account: Account) -> None:
        self.config, self.prompts = config, ChainPrompts(config)
        acting, judging = config.models_in_use()
        super().__init__(acting, judging, account)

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

    def respond(self, texts: Mapping[str, str], query: str, draw: str = "") -> ChainReplies:
        """Ask every agent. The last reply is the response, unless a server has failed one."""
        replies: dict[str, Reply] = {}
        for agent, policy in texts.items():
            earlier = {name: text_of(reply) for name, reply in replies.items()}
            replies[agent] = self.ask(agent, policy, self.prompts.message(query, earlier), draw)
        failed = [reply for reply in replies.values() if reply.problem in SERVER_FAULTS]
        final = failed[0] if failed else [*replies.values()][-1]
        return ChainReplies(replies, final.text, final.problem)


def text_of(reply: Reply) -> str:
    """A reply as later agents and the critic read it."""
    return f"(The reply was {reply.problem}.)" if reply.problem else reply.text
