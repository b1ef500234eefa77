"""Asking a model for an action, and reading its answer."""

from gymnasium.spaces import Box, Discrete

from coachbox.envs import EnvSpec
from coachbox.trainers.policies.rules.language import briefing_of
from coachbox.trainers.tasks.schemas import Schema, choice_of


def action_schema(spec: EnvSpec) -> Schema:
    """An action's name, or its number where actions are continuous."""
    space = spec.action_space
    if not isinstance(space, Box):
        return choice_of(*briefing_of(spec).actions)
    return {"type": "number", "minimum": float(space.low[0]), "maximum": float(space.high[0])}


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
