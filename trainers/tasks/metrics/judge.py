"""The `judge` metric: a model grades the response by a rubric."""

import json
from dataclasses import replace
from pathlib import Path
from string import Template

from pydantic import BaseModel, Field, ValidationError

from coachbox.configs.schemas.base import Integer
from coachbox.llm import LLMClient, PromptTooLongError, Request
from coachbox.trainers.tasks.datasets.examples import Example
from coachbox.trainers.tasks.metrics.scores import Score, UnscorableError

_PROMPTS = Path(__file__).with_name("judge.json")
_MAX_TOKENS = 300
_SCHEMA = {
    "type": "object",
    "properties": {
        "reason": {"type": "string"},
        "grade": {"type": "integer", "enum": [1, 2, 3, 4, 5]},
    },
    "required": ["reason", "grade"],
    "additionalProperties": False,
}
_MOCK_VERDICT = json.dumps({"reason": "The mock reads nothing.", "grade": 3})


class _Verdict(BaseModel):
    reason: str = ""
    grade: Integer = Field(ge=1, le=5)


class Judge:
    """Grades 1 to 5 become 0 to 1. It asks twice before it gives a response up as unscorable."""

    def __init__(self, rubric: str | None, client: LLMClient) -> None:
        parts = {key: "\n".join(lines) for key, lines in json.loads(_PROMPTS.read_bytes()).items()}
        self._system = Template(parts["system"]).substitute(rubric=rubric or parts["rubric"])
        self._retry = Template(parts["retry"])
        self._client = client

    def __call__(self, example: Example, response: str) -> Score:
        if not response.strip():
            return Score(0.0, "The response is empty.")
        reference = {} if example.answer is None else {"reference_answer": example.answer}
        # As a JSON string, a response can't close its own quotes and speak as the user.
        case = json.dumps(
            {"query": example.query, **reference, "response": response},
            ensure_ascii=False,
            indent=1,
        )
        first = Request(
            case,
            role="judge",
            system=self._system,
            temperature=0,
            max_tokens=_MAX_TOKENS,
            schema=_SCHEMA,
            mock_reply=_MOCK_VERDICT,
        )
        again = replace(first, prompt=self._retry.substitute(case=case), max_tokens=2 * _MAX_TOKENS)
        for request in (first, again):
            try:
                reply = self._client.complete(request)
                verdict = _Verdict.model_validate_json(reply.text)
            except PromptTooLongError as error:
                raise UnscorableError("the response is too long for the judge") from error
            except ValidationError:
                continue
            return Score((verdict.grade - 1) / 4, verdict.reason.strip())
        raise UnscorableError(f"the judge's reply was {reply.problem or 'no grade from 1 to 5'}")
