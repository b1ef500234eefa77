"""One example as a textgrad graph: forward through the agents, and feedback back along it."""

from collections.abc import Callable, Collection, Mapping
from importlib import import_module

from coachbox.llm import PromptTooLongError
from coachbox.trainers.textgrad import graph
from coachbox.trainers.textgrad.chain.answering import Chain, ChainResult, said
from coachbox.trainers.textgrad.graph import UnusableReplyError, Variable, tg
from coachbox.trainers.textgrad.shrinking import shortened, shrink_to_fit

_LLMCall = import_module("textgrad.autograd").LLMCall


class Graph:
    """Each reply is an `LLMCall` whose predecessors are its policy and the earlier replies.

    Its variables are its own, so examples go side by side. The forward pass repeats the calls
    of the attempt, which the run remembers.
    """

    def __init__(
        self, chain: Chain, texts: Mapping[str, str], attempt: ChainResult, trained: Collection[str]
    ) -> None:
        self.policies: dict[str, Variable] = {}
        self.replies: dict[str, Variable] = {}
        self.messages: dict[str, str] = {}
        self._chain, self._draw = chain, attempt.draw
        for agent, text in texts.items():
            self._forward(agent, text, attempt.example.query, trained=agent in trained)

    def blame(self, agent: str, feedback: str) -> None:
        """Put a gradient on an agent's reply."""
        self.replies[agent].gradients.add(graph.variable(feedback, "feedback"))

    def backward(
        self, engine_for: Callable[[str], graph.ClientEngine], *, upstream: bool
    ) -> list[str]:
        """Carry each reply's gradients to its policy, and if `upstream` to the replies before it.

        Returns why each call that gave no gradient did not. `Variable.backward` would refuse our
        engine if the user's program has set a global one, and stop at the first such call.
        """
        problems = []
        for agent, reply in reversed(self.replies.items()):
            # In a set their order would vary, and so would the prompt after a crash.
            reply.gradients = sorted(reply.gradients, key=str)
            if not reply.gradients:
                continue
            policy = self.policies[agent]
            earlier = [one for one in self.replies.values() if one in reply.predecessors]
            for target in [policy, *earlier] if upstream else [policy]:
                reply.predecessors = {target}
                try:
                    reply.grad_fn(backward_engine=engine_for(agent))
                except (UnusableReplyError, PromptTooLongError) as error:
                    problems.append(problem_of(error))
        return problems

    def feedback(self, agent: str) -> str:
        """What has reached an agent's reply, and from there its policy."""
        parts = (self.replies[agent].get_gradient_text(), self.policies[agent].get_gradient_text())
        return "\n\n".join(filter(None, parts))

    def _forward(self, agent: str, text: str, query: str, *, trained: bool) -> None:
        chain, wording = self._chain, self._chain.wording

        def engine(prompt: str, system_prompt: str) -> str:
            return said(chain.ask(agent, system_prompt, prompt, self._draw))

        policy = graph.variable(text, wording.fill("optimizer", "role", agent=agent))
        policy.requires_grad = trained
        message = wording.message(query, {name: one.value for name, one in self.replies.items()})
        sent = tg.Variable(message, requires_grad=False, role_description="the message")
        reply = _LLMCall(engine, policy)(sent, wording.fill("critic", "reply_role", agent=agent))
        reply.predecessors |= set(self.replies.values())
        reply.requires_grad = any(one.requires_grad for one in reply.predecessors)
        reply.get_short_value = reply.get_value  # Or only its first and last ten words are shown.
        self.policies[agent], self.replies[agent], self.messages[agent] = policy, reply, message


class BackwardEngine(graph.ClientEngine):
    """Keeps its own instructions. textgrad's know nothing of the chain, and set no length."""

    def generate(self, prompt: str, system_prompt: str | None = None, **_: object) -> str:
        ask = super().generate
        return shrink_to_fit(lambda share: ask(shortened(prompt, share), self._like.system))


def problem_of(error: Exception) -> str:
    """In a few words, why a call was of no use."""
    return "the prompt was too long" if isinstance(error, PromptTooLongError) else str(error)
