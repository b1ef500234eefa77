"""Gradients on policies, and the rewrites that follow from them."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from pydantic import BaseModel, ValidationError

from coachbox.configs import Pistonball
from coachbox.configs.providers import DEFAULT_MODEL
from coachbox.configs.schemas.names import as_word
from coachbox.llm import PromptTooLongError, Reply, Request
from coachbox.runlog.records.team import Version
from coachbox.trainers.evaluation.episodes import spec_of
from coachbox.trainers.tasks.clients import ModelSetting, client_for
from coachbox.trainers.tasks.schemas import choice_of, object_of
from coachbox.trainers.tasks.templates import Templates
from coachbox.trainers.textgrad import graph
from coachbox.trainers.textgrad.graph import UnusableReplyError, Variable
from coachbox.trainers.textgrad.prompts import Prompts
from coachbox.trainers.textgrad.prompts.text import shortened, shrink_to_fit

Shape = TypeVar("Shape", bound=BaseModel)

_ALL = "all"
MOCK_CRITIQUE = "The mock model has read nothing, and has no advice."
_MOCK_MARK = " (The mock model changed nothing but this.)"
_PROSE = {"type": "string", "maxLength": 1200}


class _Advice(BaseModel):
    agent: str
    advice: str

    def is_for(self, owners: Sequence[str], names: Sequence[str]) -> bool:
        """Whether it is advice for these owners. A model may write `Piston 3` or `all pistons`."""
        said = as_word(self.agent)
        if said in map(as_word, names):
            meant = said in map(as_word, owners)
        else:
            meant = said.partition("_")[0] in (_ALL, "team", "everyone")
        return meant and bool(self.advice.strip())


class _Credit(BaseModel):
    assessment: str = ""
    feedback: list[_Advice]


class PolicyOptimizer:
    """Accumulates textual gradients, from any thread, and descends them with textgrad's TGD."""

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        llm_config: ModelSetting = None,
        *,
        prompts: Templates | None = None,
        temperature: float = 0.7,
    ) -> None:
        self.client = client_for(model, llm_config)
        self.draw = ""
        """Equal calls are answered from memory while this stays the same."""
        self.problems: list[str] = []
        """Why each of the critic's unusable replies gave no gradient."""
        self._prompts = prompts or Prompts(spec_of(Pistonball()))
        self._temperature = temperature
        self._names: WeakKeyDictionary[Variable, str] = WeakKeyDictionary()
        self._groups: WeakKeyDictionary[Variable, object] = WeakKeyDictionary()

    def initialize_policies(self, agent_policies: Mapping[str, str]) -> dict[str, Variable]:
        """Each agent's text as a `textgrad.Variable` that takes gradients."""
        variables = {
            name: graph.variable(text, self._prompts.fill("optimizer", "role", agent=name))
            for name, text in agent_policies.items()
        }
        self._names.update({variable: name for name, variable in variables.items()})
        return variables

    def accumulate_gradients(
        self,
        policy_vars: Sequence[Variable],
        feedback: str,
        reduce_group_id: object = None,
        *,
        images: tuple[bytes, ...] = (),
    ) -> None:
        """Evaluate policies by the prompt `feedback`, and give them all the one gradient.

        Gradients with the same `reduce_group_id` are summarised into one before the next step.
        """
        names = [self._name(variable) for variable in policy_vars]
        listing = _listing(policy_vars, names)
        role = "agents' policies" if len(names) > 1 else "the agent's policy"
        forward, backward = self._engine(names, images=images), self._engine(names)
        try:
            gradient = graph.criticise(listing, role, feedback, forward, backward)
        except UnusableReplyError as error:
            self.problems.append(str(error))
            return
        for variable in policy_vars:
            self.add_gradient(variable, gradient, reduce_group_id)

    def accumulate_gradients_credit(
        self,
        policy_vars: Sequence[Variable],
        feedback: str,
        agent_names: Sequence[str] | None = None,
        reduce_group_id: object = None,
        *,
        images: tuple[bytes, ...] = (),
    ) -> None:
        """Evaluate all agents in one call, and give each the advice that names it or `all`.

        Agents who share a policy are given the same variable.
        """
        names = list(agent_names or map(self._name, policy_vars))
        advised = [_ALL, *names] if len(names) > 1 else names
        advice = object_of(agent=choice_of(*advised), advice=_PROSE)
        mock = {"assessment": "", "feedback": [{"agent": advised[0], "advice": MOCK_CRITIQUE}]}
        advices = {"type": "array", "items": advice, "minItems": 1, "maxItems": len(names) + 1}
        schema = object_of(assessment=_PROSE, feedback=advices)
        listing = _listing(policy_vars, names)
        try:
            credit = self._ask_for(
                _Credit, names, listing, mock, system=feedback, images=images, schema=schema
            )
        except UnusableReplyError as error:
            self.problems.append(str(error))
            return
        if not any(one.is_for(names, names) for one in credit.feedback):
            self.problems.append("the reply advised no agent that is in training")
        for variable in dict.fromkeys(policy_vars):
            owners = [n for n, v in zip(names, policy_vars, strict=True) if v is variable]
            lines = [
                f"For {one.agent}: {one.advice}"
                for one in credit.feedback
                if one.is_for(owners, names)
            ]
            if lines:
                text = "\n".join([credit.assessment, *lines]).strip()
                self.add_gradient(variable, text, reduce_group_id)

    def add_gradient(self, variable: Variable, text: str, reduce_group_id: object = None) -> None:
        """Give a policy feedback that is already written."""
        gradient = graph.variable(text, f"feedback to {variable.get_role_description()}")
        self._groups[gradient] = reduce_group_id
        variable.gradients.add(gradient)

    def optimize_step(self, policy_vars: Sequence[Variable]) -> list[str]:
        """Rewrite each policy from its gradients, and clear them.

        A policy stays as it is if it has none, or if the model's reply can't be used.
        """
        rewrites = self.client.map(self._propose, policy_vars)
        for variable, rewrite in zip(policy_vars, rewrites, strict=True):
            variable.set_value(rewrite.text)
            variable.gradients.clear()
        return [variable.get_value() for variable in policy_vars]

    def _propose(self, variable: Variable, measurements: str = "") -> Version:
        """Rewrite one policy from its gradients. If that fails, the result is not `kept`."""
        old, name = variable.get_value(), self._name(variable)
        role, gradients = variable.get_role_description(), self._reduced(variable)
        critique = "\n\n".join(gradients)
        rewrite = partial(Version, agents=(name,), source="rewrite", critique=critique)
        if not gradients:
            return rewrite(text=old, kept=False)
        mock = f"{graph.START_TAG}{old.removesuffix(_MOCK_MARK)}{_MOCK_MARK}{graph.END_TAG}"
        engine = self._engine([name], role="optimizer", mock_reply=mock)
        tags = {"start_tag": graph.START_TAG, "end_tag": graph.END_TAG}
        instructions = self._prompts.fill("optimizer", "system", **tags)
        reminder = self._prompts.fill("optimizer", "retry", **tags)
        feedback = [measurements, *gradients] if measurements else gradients

        def descend(share: float) -> str:
            shown = [shortened(one, share) for one in feedback]
            return graph.descend(old, role, shown, instructions, reminder, engine)

        try:
            return rewrite(text=shrink_to_fit(descend))
        except (UnusableReplyError, PromptTooLongError) as error:
            return rewrite(text=old, kept=False, remark=graph.problem_of(error))

    def _complete(self, names: Sequence[str], prompt: str, **settings: Any) -> Reply:
        """Make a call about these agents, by default as the critic. `settings` are a request's."""
        settings = {"role": "critic", "mock_reply": MOCK_CRITIQUE} | settings
        agent = names[0] if len(names) == 1 else "team"
        return self.client.complete(
            Request(prompt, agent=agent, temperature=self._temperature, draw=self.draw, **settings)
        )

    def _engine(self, names: Sequence[str], **settings: Any) -> graph.Engine:
        """An engine for textgrad's calls about these agents. It raises `UnusableReplyError`."""

        def ask(prompt: str, system_prompt: str, **more: Any) -> str:
            reply = self._complete(names, prompt, system=system_prompt, **settings, **more)
            if reply.problem:
                raise UnusableReplyError(f"the reply was {reply.problem}")
            return reply.text

        return ask

    def _ask_for(
        self, shape: type[Shape], names: Sequence[str], prompt: str, mock: object, **settings: Any
    ) -> Shape:
        """Ask for JSON, which is `mock` from the mock model. Raises `UnusableReplyError`."""
        reply = self._complete(names, prompt, mock_reply=json.dumps(mock), **settings)
        try:
            return shape.model_validate_json(reply.text)
        except ValidationError:
            problem = reply.problem or "not the JSON asked for"
            raise UnusableReplyError(f"the reply was {problem}") from None

    def _reduced(self, variable: Variable) -> list[str]:
        groups: dict[object, list[Variable]] = {}
        for gradient in sorted(variable.gradients, key=str):
            groups.setdefault(self._groups.get(gradient), []).append(gradient)
        engine = self._engine([self._name(variable)])
        texts = []
        for group, gradients in groups.items():
            if group is not None and len(gradients) > 1:
                try:
                    texts.append(graph.reduce_gradients(gradients, engine))
                    continue
                except UnusableReplyError as error:
                    self.problems.append(str(error))
                except PromptTooLongError:
                    pass  # The rewrite then gets them one by one, as short as it needs them.
            texts += map(str, gradients)
        return list(dict.fromkeys(texts))

    def _name(self, variable: Variable) -> str:
        return self._names.get(variable) or str(variable.get_role_description())


def _listing(policy_vars: Sequence[Variable], names: Sequence[str]) -> str:
    """Each different policy once, under the names of those who follow it."""
    owners: dict[str, list[str]] = {}
    for variable, name in zip(policy_vars, names, strict=True):
        owners.setdefault(variable.get_value(), []).append(name)
    return "\n\n".join(
        f"The policy of {'all of them' if len(own) == len(names) > 1 else ', '.join(own)}:\n"
        f"<policy>\n{text}\n</policy>"
        for text, own in owners.items()
    )
