"""The critic of a chain: from failed training examples to a rewrite of each text at fault."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

from pydantic import BaseModel

from coachbox.configs.schemas.chain import ChainConfig
from coachbox.llm import PromptTooLongError
from coachbox.runlog.records.team import Team, Version
from coachbox.trainers.tasks.datasets.examples import quoted
from coachbox.trainers.tasks.schemas import choice_of, object_of
from coachbox.trainers.textgrad import graph
from coachbox.trainers.textgrad.chain.answering import Chain, ChainPrompts, text_of
from coachbox.trainers.textgrad.chain.backward import Graph
from coachbox.trainers.textgrad.chain.evaluator import ScoredPass
from coachbox.trainers.textgrad.optimizer import MOCK_CRITIQUE
from coachbox.trainers.textgrad.prompts.text import clipped, joined, shortened, shrink_to_fit
from coachbox.trainers.textgrad.rewriting import Gradients, Group, PolicyCritic

_PROSE = {"type": "string", "maxLength": 800}
_QUOTED = 300


class _Fault(BaseModel):
    agent: str
    feedback: str


class _Credit(BaseModel):
    assessment: str = ""
    faults: list[_Fault]


class ChainCritic(PolicyCritic):
    """Criticises and rewrites a chain's texts.

    The paradigm decides where feedback enters an example's graph, and how far back it goes.
    """

    _config: ChainConfig
    _prompts: ChainPrompts

    def __init__(self, chain: Chain) -> None:
        super().__init__(chain.config, chain.critic, chain.prompts)
        self._chain = chain

    def criticise(self, team: Team, failures: Sequence[ScoredPass]) -> Gradients:
        """Gradients from the failures and from people, on the agents that are not frozen."""
        gradients = self._variables(team)
        texts, trained = team.texts, [name for (name,) in gradients]

        def learn_from(attempt: ScoredPass) -> None:
            one = Graph(self._chain, texts, attempt, trained)
            self._judge(one, trained)
            upstream = self._config.paradigm == "central_global"
            self.problems.extend(one.backward(self._backward_engine, upstream=upstream))
            for name in trained:
                if feedback := one.feedback(name):
                    text = self._gradient(name, attempt, feedback)
                    self.add_gradient(gradients[name,], text, self._reduce_group)

        self.client.map(learn_from, failures if trained else ())
        return gradients

    def rewrite_chain(
        self, team: Team, gradients: Gradients, scores: Sequence[float], step: int
    ) -> list[Version]:
        """Rewrite each text that has a gradient. `scores` are those of the training examples."""
        texts, fill = team.texts, partial(self._prompts.fill, "optimizer")

        def measured(group: Group) -> str:
            [name] = group
            figures = {"score": f"{fmean(scores):.2f}", "count": len(scores)}
            told = fill("measured", **figures, limit=self._limit(texts[name]))
            others = {other: text for other, text in texts.items() if other != name}
            if not others or self._config.paradigm == "independent":
                return told
            return joined(told, fill("others", policies=self._prompts.policies(others)))

        versions = self.rewrite(team, gradients, step, measured)
        return [self._screened(version, texts[version.agents[0]]) for version in versions]

    def _judge(self, one: Graph, trained: Sequence[str]) -> None:
        """Put gradients on the replies."""
        paradigm = self._config.paradigm
        for agent in trained if paradigm == "independent" else list(one.texts)[-1:]:
            try:
                if paradigm == "central_credit":
                    shrink_to_fit(partial(self._find_faults, one))
                else:
                    one.blame(agent, shrink_to_fit(partial(self._loss, one, agent)))
            except (graph.UnusableReplyError, PromptTooLongError) as error:
                self.problems.append(graph.problem_of(error))

    def _loss(self, one: Graph, agent: str, share: float) -> str:
        """Evaluate an agent's reply with a `TextLoss`, and return the feedback."""
        alone = self._config.paradigm == "independent"
        shown = self._prompts.policies({agent: one.texts[agent]} if alone else one.texts)
        instructions = self._prompts.fill(
            "critic",
            self._config.paradigm,
            agent=agent,
            policy=shown,
            policies=shown,
            message=_excerpt(one.messages[agent], share),
            outcome=self._outcome(one.attempt, share),
        )
        reply, payer = one.replies[agent], agent if alone else "team"
        text, role = shortened(reply.value, share), reply.get_role_description()
        forward, backward = self._engine([payer]), self._backward_engine(payer)
        return graph.criticise(text, role, instructions, forward, backward)

    def _find_faults(self, one: Graph, share: float) -> None:
        """Ask in one call which agents were at fault, and put the feedback on their replies."""
        prompts, texts, attempt = self._prompts, one.texts, one.attempt
        replies = {name: _excerpt(text_of(reply), share) for name, reply in attempt.replies.items()}
        case = prompts.fill(
            "critic",
            "case",
            policies=prompts.policies(texts),
            exchange=prompts.message(_excerpt(attempt.example.query, share), replies),
            outcome=self._outcome(attempt, share),
        )
        fault = object_of(agent=choice_of(*texts), feedback=_PROSE)
        faults = {"type": "array", "items": fault, "maxItems": len(texts)}
        mock = {"faults": [{"agent": name, "feedback": MOCK_CRITIQUE} for name in texts]}
        system = prompts.fill("critic", "central_credit")
        schema = object_of(assessment=_PROSE, faults=faults)
        credit = self._ask_for(_Credit, ["team"], case, mock, system=system, schema=schema)
        names = {name.lower(): name for name in texts}
        for found in credit.faults:  # Where the schema is not enforced, it may say `The Solver`.
            written = found.agent.strip().lower()
            if name := names.get(written) or names.get(written.removeprefix("the ")):
                one.blame(name, joined(credit.assessment.strip(), found.feedback.strip()))
            else:
                self.problems.append("the reply blamed no agent of the chain")

    def _outcome(self, attempt: ScoredPass, share: float) -> str:
        return self._prompts.fill(
            "critic",
            "outcome",
            score=f"{attempt.score.value:.2g}",
            feedback=_excerpt(attempt.score.feedback, share),
            answer=_excerpt(attempt.example.answer or "(none is known)", share),
        )

    def _gradient(self, agent: str, attempt: ScoredPass, feedback: str) -> str:
        return self._prompts.fill(
            "critic",
            "gradient",
            query=quoted(attempt.example.query, _QUOTED),
            reply=quoted(clipped(text_of(attempt.replies[agent]), _QUOTED), 2 * _QUOTED),
            score=f"{attempt.score.value:.2g}",
            reason=clipped(attempt.score.feedback, _QUOTED),
            feedback=feedback,
        )

    def _limit(self, old: str) -> int:
        return max(self._config.max_policy_chars, len(old))

    def _screened(self, version: Version, old: str) -> Version:
        """Drop a rewrite that is too long or changes nothing, before it costs the gate calls."""
        length, limit = len(version.text), self._limit(old)
        if not version.kept or (version.text != old and length <= limit):
            return version
        long = f"it has {length:,} characters, and max_policy_chars allows {limit:,}"
        remark = long if length > limit else "it changed nothing"
        return version.model_copy(update={"kept": False, "remark": remark})

    def _backward_engine(self, agent: str) -> graph.Engine:
        """Sends the chain's own system prompt. textgrad's knows no chain, and sets no length."""
        ask, system = self._engine([agent]), self._prompts.fill("critic", "backward")

        def engine(prompt: str, **_: object) -> str:
            return shrink_to_fit(lambda share: ask(shortened(prompt, share), system))

        return engine


def _excerpt(text: str, share: float) -> str:
    return shortened(clipped(text), share)
