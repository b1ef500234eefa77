"""The prompts for a team in an environment. Their templates are the JSON files here."""

import math
from pathlib import Path
from typing import get_args

from gymnasium.spaces import Box

from coachbox.configs import Pistonball
from coachbox.configs.schemas.textgrad import Paradigm
from coachbox.configs.suggestions import one_of
from coachbox.envs import EnvSpec, ObservationField
from coachbox.trainers.evaluation.episodes import spec_of
from coachbox.trainers.policies.rules.language import briefing_of
from coachbox.trainers.tasks.templates import Templates

_BUILT_IN = Path(__file__).parent
_SHARING = " Where several agents share it, each follows it by itself, on what it sees."


class Prompts(Templates):
    """The prompts for an environment. Those for one agent say nothing of a team."""

    def __init__(
        self, spec: EnvSpec, folder: Path | str | None = None, *, compiled: bool = True
    ) -> None:
        """`compiled` says whether policies are rules, or texts that a model follows."""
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
        forms = Templates(_BUILT_IN, folder, always)
        kind = "text" if spec.in_text else "rules" if compiled else "prose"
        for part in ("language", "advice", "writing"):
            always[part] = forms.fill(kind, part)
        super().__init__(_BUILT_IN, folder, always)

    def critic(self, paradigm: str, trajectory: str, agent: str | None, evidence: str) -> str:
        """The critic's prompt for one episode. With one agent, all paradigms share a prompt."""
        shown = {"trajectory": trajectory, "evidence": evidence}
        if self.spec.num_agents == 1:
            [name] = briefing_of(self.spec).agent_names
            form = "in_json" if paradigm == "central_credit" else "in_prose"
            answer = self.fill("one_agent", form, agent=name)
            return self.fill("one_agent", "prompt", **shown, answer=answer)
        if paradigm == "independent" and agent is None:
            raise ValueError("the independent paradigm judges one agent, so it needs an agent_id")
        return self.fill(paradigm, "prompt", **shown, agent=agent)


class ParadigmEvaluator:
    """Writes the critic's prompt for a paradigm, on Pistonball.

    `independent` judges one agent by what it saw, `central_global` the team as a whole, and
    `central_credit` the team with advice for each agent.
    """

    def __init__(
        self, paradigm: str, num_pistons: int = 20, prompts_dir: Path | str | None = None
    ) -> None:
        if paradigm not in get_args(Paradigm):
            raise ValueError(f"paradigm {one_of(paradigm, get_args(Paradigm))}")
        self.paradigm = paradigm
        self._prompts = Prompts(spec_of(Pistonball(num_pistons=num_pistons)), prompts_dir)

    def create_evaluation_prompt(
        self, trajectory: str, agent_id: str | None = None, *, evidence: str = ""
    ) -> str:
        """The whole prompt for one episode. `evidence` is what was measured over many."""
        return self._prompts.critic(self.paradigm, trajectory, agent_id, evidence)


def describe_fields(spec: EnvSpec, names: list[str] | None = None) -> str:
    """A line for each field, or for each of those named."""
    if spec.in_text:
        return "- text: all that the environment has told it in this episode, and its own replies"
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
    if spec.in_text:
        return "a text"
    if not isinstance(space, Box):
        meanings = briefing_of(spec).action_meanings
        return "one of " + ", ".join(
            f'"{name}" ({meanings[name]})' if meanings.get(name) else f'"{name}"'
            for name in actions
        )
    controls = briefing_of(spec).controls
    ranges = [f"from {low:g} to {high:g}" for low, high in zip(space.low, space.high, strict=True)]
    if len(ranges) == 1:
        landmarks = [f"{value:g} is {name}" for name, value in actions.items()]
        return f"a number {ranges[0]} ({', '.join([*landmarks, *filter(None, controls.values())])})"
    parts = (
        f"{name}, {own}" + (f" ({meaning})" if meaning else "")
        for (name, meaning), own in zip(controls.items(), ranges, strict=True)
    )
    return f"{len(ranges)} numbers, in this order: {'; '.join(parts)}"
