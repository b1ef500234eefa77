"""What the critics of a team and of a chain share: policies as variables, and their rewrites."""

from collections.abc import Callable

from coachbox.configs.schemas.textgrad import TextGradSettings
from coachbox.llm import LLMClient
from coachbox.runlog.records.team import Team, Version
from coachbox.trainers.policies.teams import team_changes
from coachbox.trainers.tasks.templates import Templates
from coachbox.trainers.textgrad.graph import Variable
from coachbox.trainers.textgrad.optimizer import PolicyOptimizer
from coachbox.trainers.textgrad.prompts.text import figure, joined

Group = tuple[str, ...]
Gradients = dict[Group, Variable]
"""The variable of each group of agents that is trained as one."""

_ATTEMPTS = 3


class PolicyCritic(PolicyOptimizer):
    """An optimizer that works on the policies of a `Team`."""

    def __init__(self, config: TextGradSettings, client: LLMClient, prompts: Templates) -> None:
        super().__init__(llm_config=client, prompts=prompts, temperature=config.critic_temperature)
        self._config = config
        self._reduce_group = "iteration" if config.reduce_gradients else None

    def rewrite(
        self, team: Team, gradients: Gradients, step: int, measured: Callable[[Group], str]
    ) -> list[Version]:
        """Rewrite each policy that has a gradient. A rewrite that can't be used is not `kept`.

        The model is also told what was `measured` of the policy's agents, and the refused attempts.
        """

        def propose(group: Group) -> Version:
            told = joined(measured(group), refused_attempts(team, group[0]))
            version = self._propose(gradients[group], told)
            return version.model_copy(update={"step": step, "agents": group})

        return self.client.map(propose, [g for g in gradients if gradients[g].gradients])

    def _variables(self, team: Team) -> Gradients:
        """A variable for each policy that is not frozen, with people's critiques as gradients."""
        self.problems.clear()  # An interrupted try would count them twice.
        gradients: Gradients = {}
        for group in team_changes.groups_of(team):
            label = team_changes.label_of(group, team)
            gradients[group] = self.initialize_policies({label: team.texts[group[0]]})[label]
            members = [agent for agent in team.agents if agent.name in group]
            for note in dict.fromkeys(note for agent in members for note in agent.critiques):
                meant = [agent.name for agent in members if note in agent.critiques]
                only = f" for {', '.join(meant)} only" if len(meant) < len(group) else ""
                self.add_gradient(gradients[group], f"A person's instruction{only}: {note}")
        return gradients


def refused_attempts(team: Team, name: str) -> str:
    """Describe the latest rewrites of an agent's policy that did not replace it."""
    present = next(agent.version for agent in team.agents if agent.name == name)
    text = team.versions[present].text
    refused = [v for v in team.history_of(name) if v.number > present and v.text != text]
    several = len(team.agents) > 1
    return joined(*(_attempt(version, several) for version in refused[-_ATTEMPTS:]))


def _attempt(version: Version, several: bool) -> str:
    verdict, result = version.verdict, version.remark
    if verdict:
        was_alone = verdict.alone or not several
        together = "" if was_alone else "with any other rewrites of its iteration, "
        result = (
            f"{together}it scored {figure(verdict.after)} against {figure(verdict.before)} "
            f"without, on the same {verdict.episodes} starts, and had to gain more than "
            f"{figure(verdict.noise)}"
        )
        result += f". {version.remark}" if version.remark else ""
    return f"This rewrite was refused: {result}.\n<refused>\n{version.text}\n</refused>"
