"""Turning a policy's text into rules. That takes a model's call unless the text is rules."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from gymnasium.spaces import Box
from pydantic import BaseModel, ValidationError

from coachbox.llm import LLMClient, PromptTooLongError, Request
from coachbox.runlog.records.team import Team
from coachbox.trainers.policies.rules.english import read_english
from coachbox.trainers.policies.rules.language import (
    MAX_CONDITIONS,
    MAX_RULES,
    OPERATORS,
    RuleError,
    Rules,
    briefing_of,
    idle_rules,
    parse_rules,
)
from coachbox.trainers.tasks.schemas import Schema, choice_of, object_of
from coachbox.trainers.textgrad.prompts import Prompts
from coachbox.trainers.textgrad.team.episodes.actor import action_schema, read_action

_MAX_TOKENS, _LONGEST_SUM = 1500, 400


class _Condition(BaseModel):
    field: str
    op: str
    value: float | str


class _Rule(BaseModel):
    when: list[_Condition]
    action: str | float


class _Answer(BaseModel):
    rules: list[_Rule]
    otherwise: str | float


class RuleCompiler:
    """Compiles each text once. An answer that can't be used gets one more try, with the reason."""

    def __init__(self, client: LLMClient, prompts: Prompts) -> None:
        self.rules: dict[str, Rules] = {}
        """The rules of each text that has been compiled."""
        self._client = client
        self._prompts = prompts
        self._spec = prompts.spec

    def recall(self, team: Team) -> None:
        """Remember the rules that a team's texts already have, so as not to compile them."""
        for version in team.versions:
            if version.rules is not None and version.text not in self.rules:
                self.rules[version.text] = parse_rules(version.rules, self._spec)

    def compile_all(self, texts: Iterable[tuple[str, str]]) -> dict[str, str]:
        """Add each new (agent, text) to `rules`. Returns the reason for each text that failed."""
        owners: dict[str, str] = {}
        for agent, text in texts:
            if text not in self.rules:
                owners[text] = "team" if text in owners else agent
        problems = self._client.map(lambda text: self._compile(text, owners[text]), owners)
        return {text: problem for text, problem in zip(owners, problems, strict=True) if problem}

    def _compile(self, text: str, agent: str) -> str | None:
        """Add one text to `rules`, or else return the reason why not."""
        with suppress(RuleError):
            is_default = text == briefing_of(self._spec).starting_policy  # It names no way to act.
            self.rules[text] = (
                idle_rules(self._spec) if is_default else read_english(text, self._spec)
            )
            return None
        fill = self._prompts.fill
        request = Request(
            role="compiler",
            agent=agent,
            system=fill(
                "compiler", "system", max_rules=MAX_RULES - 1, max_conditions=MAX_CONDITIONS
            ),
            prompt=fill("compiler", "prompt", policy=text),
            schema=self._schema(),
            max_tokens=_MAX_TOKENS,
            mock_reply=json.dumps({"rules": [], "otherwise": briefing_of(self._spec).idle}),
        )
        for _ in range(2):
            try:
                reply = self._client.complete(request)
                if reply.problem:
                    raise RuleError(f"the reply was {reply.problem}")
                self.rules[text] = self._read(reply.text)
                return None
            except RuleError as error:
                problem = str(error)
            except PromptTooLongError:
                return "the prompt was too long"  # A wordy rewrite must not end the run.
            turns = ((request.prompt, reply.text or "(no answer)"),)
            request = replace(
                request, turns=turns, prompt=fill("compiler", "retry", problem=problem)
            )
        return problem

    def _read(self, reply: str) -> Rules:
        try:
            answer = _Answer.model_validate_json(reply)
        except ValidationError:
            raise RuleError("it is not JSON of the form that was asked for") from None
        lines = []
        for rule in [*answer.rules, _Rule(when=[], action=answer.otherwise)]:
            when = " and ".join(f"{one.field} {one.op} {one.value}" for one in rule.when)
            action = read_action(rule.action, self._spec)
            lines.append(f"if {when} then {action}" if when else f"otherwise {action}")
            if not when:  # "Always rise" may come as a rule without conditions.
                break
        return parse_rules(lines, self._spec)

    def _schema(self) -> Schema:
        text = {"type": "string", "maxLength": _LONGEST_SUM}
        is_continuous = isinstance(self._spec.action_space, Box)
        action = text if is_continuous else action_schema(self._spec)
        condition = object_of(field=text, op=choice_of(*OPERATORS), value={"type": "number"})
        when = {"type": "array", "items": condition, "minItems": 1, "maxItems": MAX_CONDITIONS}
        rule = object_of(when=when, action=action)
        rules = {"type": "array", "items": rule, "maxItems": MAX_RULES - 1}
        return object_of(rules=rules, otherwise=action)
