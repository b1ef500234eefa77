"""A model that chooses each action by reading a policy's text."""

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray

from coachbox.configs import ConfigError
from coachbox.configs.schemas.textgrad import TextGradConfig
from coachbox.configs.suggestions import one_of
from coachbox.envs import EnvSpec
from coachbox.llm import LLMClient, Request
from coachbox.trainers.policies.policy import Turn
from coachbox.trainers.policies.rules.language import briefing_of
from coachbox.trainers.tasks.schemas import Schema, choice_of, object_of
from coachbox.trainers.textgrad.prompts import Prompts, describe_fields
from coachbox.trainers.textgrad.team.episodes.dialogue import TextActor

_MAX_TOKENS = 64
_DIGITS = 3
"""The significant digits of a field, where no ranges are set."""


class _Question(NamedTuple):
    policy: str
    observation: str
    draw: str


class LLMActor:
    """Asks a model for each agent's action. An unusable reply gives the default action.

    Observations are told in coarse ranges, so that they repeat. At temperature 0 the answer to a
    repeated policy and observation is remembered.
    """

    def __init__(
        self,
        client: LLMClient,
        prompts: Prompts,
        temperature: float = 0.0,
        resolution: Mapping[str, float] | None = None,
    ) -> None:
        self.counts: Counter[str] = Counter()
        """The `decisions`, the different `questions` among them, and the `unusable_replies`."""
        self._client = client
        self._prompts = prompts
        self._temperature = temperature
        self._spec = prompts.spec
        self._briefing = briefing_of(self._spec)
        self._resolution = resolution or self._briefing.resolution
        self._answers: dict[_Question, Any] = {}
        names = [field.name for field in self._spec.fields]
        for name in self._resolution:
            if name not in names:
                raise ConfigError(f"observation_resolution: a field {one_of(name, names)}")

    def choose(self, texts: Sequence[str], turns: Sequence[Turn]) -> NDArray[Any]:
        """Every agent's action in every episode. The new questions are asked side by side."""
        questions = [
            _Question(text, self._describe(seen), self._draw(turn))
            for turn in turns
            for text, seen in zip(texts, turn.observations, strict=True)
        ]
        names = self._briefing.agent_names * len(turns)
        new = {q: name for q, name in zip(questions, names, strict=True) if q not in self._answers}
        replies = self._client.map(lambda item: self._ask(*item), list(new.items())) if new else []
        idle = _value_of(self._briefing.idle, self._spec)
        self._answers |= {q: idle if a is None else a for q, a in zip(new, replies, strict=True)}
        self.counts.update(
            decisions=len(questions), questions=len(new), unusable_replies=replies.count(None)
        )
        actions = np.array([self._answers[question] for question in questions])
        if self._temperature:
            self._answers.clear()
        return actions.reshape(len(turns), len(texts), *actions.shape[1:])

    def _draw(self, turn: Turn) -> str:
        return str(turn.generator.integers(2**62)) if self._temperature else ""

    def _describe(self, observation: NDArray[Any]) -> str:
        """Write an observation as ranges, so that no rounding crosses a policy's threshold."""
        lines = []
        for field, value in zip(self._spec.fields, observation.tolist(), strict=True):
            width = self._resolution.get(field.name)
            if not self._resolution or (width and not math.isfinite(value)):
                lines.append(f"{field.name}: {value:.{_DIGITS if abs(value) < 100 else 6}g}")
            elif width:
                low = math.floor(value / width) * width
                exact = width <= field.step or value == 0
                lines.append(
                    f"{field.name}: {low:g}" + ("" if exact else f" to just under {low + width:g}")
                )
        return "\n".join(lines)

    def _ask(self, question: _Question, agent: str) -> Any:
        fields = describe_fields(self._spec, list(self._resolution) or None)
        request = Request(
            role="actor",
            agent=agent,
            system=self._prompts.fill("actor", "system", policy=question.policy, fields=fields),
            prompt=self._prompts.fill("actor", "prompt", observation=question.observation),
            schema=object_of(action=action_schema(self._spec)),
            temperature=self._temperature,
            max_tokens=_MAX_TOKENS,
            draw=question.draw,
            mock_reply=json.dumps({"action": self._briefing.idle}),
        )
        answer = json.loads(self._client.complete(request).text or "null")
        action = answer.get("action") if isinstance(answer, dict) else answer
        return _value_of(action, self._spec)


@dataclass(frozen=True)
class TextPolicy:
    """A team in which each agent has a text, and the actor acts on it."""

    actor: LLMActor | TextActor
    texts: Sequence[str]

    def act(self, turns: Sequence[Turn]) -> NDArray[Any]:
        return self.actor.choose(self.texts, turns)


def actor_for(config: TextGradConfig, client: LLMClient, prompts: Prompts) -> LLMActor | TextActor:
    if prompts.spec.in_text:
        return TextActor(client, prompts, config.actor_temperature)
    return LLMActor(client, prompts, config.actor_temperature, config.observation_resolution)


def action_schema(spec: EnvSpec) -> Schema:
    """An action's name, or its numbers where actions are continuous."""
    space = spec.action_space
    if not isinstance(space, Box):
        return choice_of(*briefing_of(spec).actions)
    number = {
        "type": "number",
        "minimum": float(space.low.min()),
        "maximum": float(space.high.max()),
    }
    count = len(space.low)
    several = {"type": "array", "items": number, "minItems": count, "maxItems": count}
    return several if count > 1 else number


def read_action(answer: object, spec: EnvSpec) -> str | float:
    """Turn a model's name or number into an action as rules write it. It is not checked."""
    word = str(answer).strip().strip("\"'`*.!").lower()
    try:
        number = float(word)
    except ValueError:
        return word
    if isinstance(spec.action_space, Discrete):
        return next((n for n, value in briefing_of(spec).actions.items() if value == number), word)
    return number


def _value_of(answer: object, spec: EnvSpec) -> int | list[float] | None:
    """What the environment takes for a model's answer, or None if there is no such action."""
    space, named = spec.action_space, briefing_of(spec).actions
    actions = [read_action(one, spec) for one in (answer if isinstance(answer, list) else [answer])]
    if len(actions) == 1 and isinstance(name := actions[0], str) and name in named:
        return [named[name]] * len(space.low) if isinstance(space, Box) else int(named[name])
    numbers = [one for one in actions if isinstance(one, float)]
    if isinstance(space, Box) and len(numbers) == len(actions) == len(space.low):
        return numbers if all((space.low <= numbers) & (numbers <= space.high)) else None
    return None
