"""From an iteration's evidence to a proposed rewrite of each policy."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from coachbox.configs.schemas.textgrad import TextGradConfig
from coachbox.llm import LLMClient
from coachbox.runlog.records.team import Team, Version
from coachbox.trainers.evaluation.episodes import Episode
from coachbox.trainers.policies.teams import roster
from coachbox.trainers.textgrad.graph import Variable
from coachbox.trainers.textgrad.optimizer import PolicyOptimizer
from coachbox.trainers.textgrad.prompts import Prompts
from coachbox.trainers.textgrad.shrinking import shortened, shrink_to_fit
from coachbox.trainers.textgrad.team.episodes.formatter import TrajectoryFormatter
from coachbox.trainers.textgrad.team.episodes.transcript import Transcript, frames_of
from coachbox.trainers.textgrad.team.evidence import Evidence, joined, refused_attempts
from coachbox.trainers.textgrad.team.paradigms import ParadigmEvaluator

Gradients = dict[tuple[str, ...], Variable]
"""The variable of each group of agents that is trained as one."""

_WITNESSES = 3
"""The most agents of one policy that are judged alone in an episode."""


@dataclass(frozen=True)
class TeamCritic:
    """Every call of a phase is made side by side."""

    config: TextGradConfig
    optimizer: PolicyOptimizer
    evaluator: ParadigmEvaluator

    @classmethod
    def of(cls, config: TextGradConfig, client: LLMClient, prompts: Prompts) -> "TeamCritic":
        """The critic that a config describes."""
        optimizer = PolicyOptimizer(
            llm_config=client, prompts=prompts, temperature=config.critic_temperature
        )
        return cls(config, optimizer, ParadigmEvaluator(config.paradigm, prompts=prompts))

    def criticise(self, evidence: Evidence) -> Gradients:
        """Gradients from the worst episodes and from people, on the agents that are not frozen."""
        gradients = variables_of(self.optimizer, evidence.team)
        calls = [
            call
            for episode, transcript in zip(evidence.worst, evidence.transcripts, strict=True)
            for call in (self._calls(evidence, episode, transcript, gradients) if gradients else ())
        ]
        self.optimizer.client.map(shrink_to_fit, calls)
        return gradients

    def rewrite(self, evidence: Evidence, gradients: Gradients, step: int) -> list[Version]:
        """A version for each policy that has a gradient. One that can't be used is not `kept`."""

        def measured(group: tuple[str, ...]) -> str:
            return joined(evidence.about(group), refused_attempts(evidence.team, group[0]))

        return rewrites_of(self.optimizer, gradients, step, measured)

    def _calls(
        self, evidence: Evidence, episode: Episode, transcript: Transcript, gradients: Gradients
    ) -> list[Callable[[float], None]]:
        """The critic's work on one episode. Each call takes the share of the evidence to show."""
        optimizer, config, team = self.optimizer, self.config, evidence.team
        batch = "episodes" if config.reduce_gradients else None
        near = Counter(name for step in transcript["transitions"] for name in step["observations"])

        def prompt(agent: str | None, measured: str, share: float) -> str:
            trajectory = TrajectoryFormatter.format_trajectory(transcript, agent)
            return self.evaluator.create_evaluation_prompt(
                shortened(trajectory, share), agent, evidence=shortened(measured, share)
            )

        def judge_alone(name: str, variable: Variable, share: float) -> None:
            measured = joined(evidence.about([name]), refused_attempts(team, name))
            optimizer.accumulate_gradients([variable], prompt(name, measured, share), batch)

        if config.paradigm == "independent":  # No frames: they show more than one agent saw.
            return [
                partial(judge_alone, name, variable)
                for group, variable in gradients.items()
                for name in [name for name, _ in near.most_common() if name in group][:_WITNESSES]
            ]

        attempts = refused_attempts(team, next(iter(gradients))[0]) if len(gradients) == 1 else ""
        measured = joined(evidence.about(near, whole_team=True), attempts)
        sighted = optimizer.client.config.is_multimodal and config.stack_size
        frames = frames_of(episode, config.stack_size, config.frame_size) if sighted else ()
        own = {name: variable for group, variable in gradients.items() for name in group}

        def judge_team(share: float) -> None:
            feedback = prompt(None, measured, share)
            images = frames[len(frames) - int(len(frames) * share) :]
            if config.paradigm == "central_global":
                variables = list(gradients.values())
                optimizer.accumulate_gradients(variables, feedback, batch, images=images)
            else:
                optimizer.accumulate_gradients_credit(
                    list(own.values()), feedback, list(own), batch, images=images
                )

        return [judge_team]


def variables_of(optimizer: PolicyOptimizer, team: Team) -> Gradients:
    """A variable for each policy that is not frozen, with people's critiques as its gradients."""
    texts = roster.texts_of(team)
    gradients: Gradients = {}
    for group in roster.groups_of(team):
        label = roster.label_of(group, team)
        gradients[group] = optimizer.initialize_policies({label: texts[group[0]]})[label]
        members = [agent for agent in team.agents if agent.name in group]
        for note in dict.fromkeys(note for agent in members for note in agent.critiques):
            meant = [agent.name for agent in members if note in agent.critiques]
            only = f" for {', '.join(meant)} only" if len(meant) < len(group) else ""
            optimizer.add_gradient(gradients[group], f"A person's instruction{only}: {note}")
    return gradients


def rewrites_of(
    optimizer: PolicyOptimizer,
    gradients: Gradients,
    step: int,
    measured: Callable[[tuple[str, ...]], str],
) -> list[Version]:
    """A version for each policy that has a gradient, given what was `measured` of its agents."""

    def propose(group: tuple[str, ...]) -> Version:
        text, critique, problem = optimizer.propose(gradients[group], measured(group))
        return Version(
            step=step,
            agents=group,
            source="rewrite",
            text=text,
            critique=critique,
            kept=problem is None,
            remark=problem or "",
        )

    return optimizer.client.map(propose, [g for g in gradients if gradients[g].gradients])
