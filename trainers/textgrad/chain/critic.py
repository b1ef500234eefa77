"""From the training examples that a chain failed to a proposed rewrite of each text at fault."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean

from pydantic import BaseModel, ValidationError

from coachbox.llm import PromptTooLongError, Request
from coachbox.runlog.records.team import Team, Version
from coachbox.trainers.policies.teams.roster import texts_of
from coachbox.trainers.tasks.datasets.examples import quoted
from coachbox.trainers.textgrad import graph
from coachbox.trainers.textgrad.chain.answering import Chain, ChainResult, said
from coachbox.trainers.textgrad.chain.backward import BackwardEngine, Graph, problem_of
from coachbox.trainers.textgrad.graph import UnusableReplyError
from coachbox.trainers.textgrad.optimizer import MOCK_CRITIQUE, PolicyOptimizer
from coachbox.trainers.textgrad.replies import choice_of, object_of
from coachbox.trainers.textgrad.shrinking import clipped, shortened, shrink_to_fit
from coachbox.trainers.textgrad.team.critic import Gradients, rewrites_of, variables_of
from coachbox.trainers.textgrad.team.evidence import joined, refused_attempts

_PROSE = {"type": "string", "maxLength": 800}
_QUOTED = 300


class _Fault(BaseModel):
    agent: str
    feedback: str


class _Credit(BaseModel):
    assessment: str = ""
    faults: list[_Fault]


class ChainCritic:
    """The paradigm decides where feedback enters an example's graph, and how far back it goes."""

    def __init__(self, chain: Chain) -> None:
        self._chain, self._config, self._wording = chain, chain.config, chain.wording
        self.optimizer = PolicyOptimizer(
            llm_config=chain.critic,
            prompts=chain.wording,
            temperature=chain.config.critic_temperature,
        )

    def criticise(self, team: Team, failures: Sequence[ChainResult]) -> Gradients:
        """Gradients from the failures and from people, on the agents that are not frozen."""
        gradients = variables_of(self.optimizer, team)
        texts, trained = texts_of(team), [name for (name,) in gradients]
        batch = "examples" if self._config.reduce_gradients else None

        def learn_from(attempt: ChainResult) -> None:
            one = Graph(self._chain, texts, attempt, trained)
            self._judge(one, texts, attempt, trained)
            upstream = self._config.paradigm == "central_global"
            self.optimizer.problems.extend(one.backward(self._backward_engine, upstream=upstream))
            for name in trained:
                if feedback := one.feedback(name):
                    text = self._gradient(name, attempt, feedback)
                    self.optimizer.add_gradient(gradients[name,], text, batch)

        self._chain.critic.map(learn_from, failures if trained else ())
        return gradients

    def rewrite(
        self, team: Team, gradients: Gradients, scores: Sequence[float], step: int
    ) -> list[Version]:
        """A version for each text that has a gradient. One that can't be used is not `kept`."""
        texts, fill = texts_of(team), self._wording.fill

        def measured(group: tuple[str, ...]) -> str:
            [name] = group
            others = {other: text for other, text in texts.items() if other != name}
            told = others and self._config.paradigm != "independent"
            figures = {"score": f"{fmean(scores):.2f}", "count": len(scores)}
            return joined(
                fill("optimizer", "measured", **figures, limit=self._limit(texts[name])),
                fill("optimizer", "others", policies=self._wording.policies(others)) * bool(told),
                refused_attempts(team, name),
            )

        versions = rewrites_of(self.optimizer, gradients, step, measured)
        return [self._screened(version, texts[version.agents[0]]) for version in versions]

    def _judge(
        self, one: Graph, texts: Mapping[str, str], attempt: ChainResult, trained: Sequence[str]
    ) -> None:
        """Put gradients on the replies."""
        paradigm = self._config.paradigm
        for agent in trained if paradigm == "independent" else list(texts)[-1:]:
            try:
                if paradigm == "central_credit":
                    shrink_to_fit(partial(self._find_faults, one, texts, attempt))
                else:
                    one.blame(agent, shrink_to_fit(partial(self._loss, one, texts, attempt, agent)))
            except (UnusableReplyError, PromptTooLongError) as error:
                self.optimizer.problems.append(problem_of(error))

    def _loss(
        self, one: Graph, texts: Mapping[str, str], attempt: ChainResult, agent: str, share: float
    ) -> str:
        wording, alone = self._wording, self._config.paradigm == "independent"
        shown = wording.policies({agent: texts[agent]} if alone else texts)
        instructions = wording.fill(
            "critic",
            self._config.paradigm,
            agent=agent,
            policy=shown,
            policies=shown,
            message=_excerpt(one.messages[agent], share),
            outcome=self._outcome(attempt, share),
        )
        reply, payer = one.replies[agent], agent if alone else "team"
        forward = graph.ClientEngine(self._chain.critic, self._request(payer))
        role = reply.get_role_description()
        return graph.criticise(
            shortened(reply.value, share),
            role,
            instructions,
            forward,
            backward=self._backward_engine(payer),
        )

    def _find_faults(
        self, one: Graph, texts: Mapping[str, str], attempt: ChainResult, share: float
    ) -> None:
        wording = self._wording
        replies = {name: _excerpt(said(reply), share) for name, reply in attempt.replies.items()}
        case = wording.fill(
            "critic",
            "case",
            policies=wording.policies(texts),
            exchange=wording.message(_excerpt(attempt.example.query, share), replies),
            outcome=self._outcome(attempt, share),
        )
        fault = object_of(agent=choice_of(*texts), feedback=_PROSE)
        faults = {"type": "array", "items": fault, "maxItems": len(texts)}
        mock = {"faults": [{"agent": name, "feedback": MOCK_CRITIQUE} for name in texts]}
        request = replace(
            self._request("team"),
            prompt=case,
            system=wording.fill("critic", "central_credit"),
            schema=object_of(assessment=_PROSE, faults=faults),
            mock_reply=json.dumps(mock),
        )
        reply = self._chain.critic.complete(request)
        try:
            credit = _Credit.model_validate_json(reply.text)
        except ValidationError:
            problem = reply.problem or "not the JSON asked for"
            raise UnusableReplyError(f"the reply was {problem}") from None
        names = {name.lower(): name for name in texts}
        for found in credit.faults:  # Where the schema is not enforced, it may say `The Solver`.
            written = found.agent.strip().lower()
            if name := names.get(written) or names.get(written.removeprefix("the ")):
                one.blame(name, joined(credit.assessment.strip(), found.feedback.strip()))
            else:
                self.optimizer.problems.append("the reply blamed no agent of the chain")

    def _outcome(self, attempt: ChainResult, share: float) -> str:
        assert attempt.score
        return self._wording.fill(
            "critic",
            "outcome",
            score=f"{attempt.score.value:.2g}",
            feedback=_excerpt(attempt.score.feedback, share),
            answer=_excerpt(attempt.example.answer or "(none is known)", share),
        )

    def _gradient(self, agent: str, attempt: ChainResult, feedback: str) -> str:
        assert attempt.score
        return self._wording.fill(
            "critic",
            "gradient",
            query=quoted(attempt.example.query, _QUOTED),
            reply=quoted(clipped(said(attempt.replies[agent]), _QUOTED), 2 * _QUOTED),
            score=f"{attempt.score.value:.2g}",
            reason=clipped(attempt.score.feedback, _QUOTED),
            feedback=feedback,
        )

    def _limit(self, old: str) -> int:
        return max(self._config.max_policy_chars, len(old))

    def _screened(self, version: Version, old: str) -> Version:
        """Refuse what is not worth the gate's calls."""
        length, limit = len(version.text), self._limit(old)
        if not version.kept or (version.text != old and length <= limit):
            return version
        long = f"it has {length:,} characters, and max_policy_chars allows {limit:,}"
        remark = long if length > limit else "it changed nothing"
        return version.model_copy(update={"kept": False, "remark": remark})

    def _backward_engine(self, agent: str) -> BackwardEngine:
        like = replace(self._request(agent), system=self._wording.fill("critic", "backward"))
        return BackwardEngine(self._chain.critic, like)

    def _request(self, agent: str) -> Request:
        return Request(
            "",
            role="critic",
            agent=agent,
            temperature=self._config.critic_temperature,
            draw=self.optimizer.draw,
            mock_reply=MOCK_CRITIQUE,
        )


def _excerpt(text: str, share: float) -> str:
    return shortened(clipped(text), share)
