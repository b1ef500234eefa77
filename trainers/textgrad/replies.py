"""The shapes in which a model is asked to answer, and reading its answers."""

from typing import Any

from gymnasium.spaces import Box, Discrete

from coachbox.envs import EnvSpec
from coachbox.trainers.policies.rules.language import briefing_of

Schema = dict[str, Any]


def object_of(**properties: Schema) -> Schema:
    """An object with exactly these keys, as servers' strict modes demand."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def choice_of(*names: str) -> Schema:
    """One of these words."""
    return {"type": "string", "enum": list(names)}


def action_schema(spec: EnvSpec) -> Schema:
    """An action's name, or its number where actions are continuous."""
    space = spec.action_space
    if not isinstance(space, Box):
        return choice_of(*briefing_of(spec).actions)
    return {"type": "number", "minimum": float(space.low[0]), "maximum": float(space.high[0])}


def read_action(answer: object, spec: EnvSpec) -> str | float:
    """An action as rules write it, from a name or a number. It may not be an allowed one."""
    word = str(answer).strip().strip("\"'`*.!").lower()
    try:
        number = float(word)
    except ValueError:
        return word
    if isinstance(spec.action_space, Discrete):
        return next((n for n, value in briefing_of(spec).actions.items() if value == number), word)
    return number
