"""The prompts for a team in an environment. Their templates are the JSON files here."""

import math
from pathlib import Path

from gymnasium.spaces import Box

from coachbox.envs import EnvSpec, ObservationField
from coachbox.trainers.policies.rules.language import briefing_of
from coachbox.trainers.tasks.templates import Templates

_BUILT_IN = Path(__file__).parent
_SHARING = " Where several agents share it, each follows it by itself, on what it sees."


class Prompts(Templates):
    """The prompts for an environment. Those for one agent say nothing of a team."""

    def __init__(self, spec: EnvSpec, folder: Path | str | None = None) -> None:
        self.spec = spec
        briefing, several = briefing_of(spec), spec.num_agents > 1
        always = {
            "world": briefing.world,
            "fields": describe_fields(spec),
            "actions": _describe_actions(spec),
            "idle": briefing.idle,
            "step": briefing.step_name,
            "who": "one agent of a team" if several else "an agent",
            "sharing": _SHARING if several else "",
            "cut": ", cut to the agents near the action" if briefing.attention else "",
        }
        super().__init__(_BUILT_IN, folder, always)


def describe_fields(spec: EnvSpec, names: list[str] | None = None) -> str:
    """A line for each field, or for each of those named."""
    return "\n".join(
        f"- {field.name} ({_describe_range(field)}): {field.description}".removesuffix(": ")
        for field in spec.fields
        if names is None or field.name in names
    )


def _describe_range(field: ObservationField) -> str:
    low, high = (f"{float(f'{bound:.3g}'):g}" for bound in (field.low, field.high))
    match math.isfinite(field.low), math.isfinite(field.high):
        case True, True:
            return f"{low} to {high}"
        case True, False:
            return f"{low} or more"
        case False, True:
            return f"{high} or less"
    return "any number"


def _describe_actions(spec: EnvSpec) -> str:
    actions, space = briefing_of(spec).actions, spec.action_space
    if not isinstance(space, Box):
        meanings = briefing_of(spec).action_meanings
        return "one of " + ", ".join(
            f'"{name}" ({meanings[name]})' if meanings.get(name) else f'"{name}"'
            for name in actions
        )
    landmarks = ", ".join(f"{value:g} is {name}" for name, value in actions.items())
    return f"a number from {space.low[0]:g} to {space.high[0]:g} ({landmarks})"
