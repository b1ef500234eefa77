"""The critic of a team: from an iteration's episodes to a rewrite of each policy."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from coachbox.configs.schemas.textgrad import TextGradConfig
from coachbox.llm import LLMClient
from coachbox.runlog.records.team import Version
from coachbox.trainers.evaluation.episodes import Episode
from coachbox.trainers.textgrad.graph import Variable
from coachbox.trainers.textgrad.optimizer import PolicyOptimizer
from coachbox.trainers.textgrad.prompts import Prompts
from coachbox.trainers.textgrad.prompts.text import joined, shortened, shrink_to_fit
from coachbox.trainers.textgrad.rewriting import (
    Gradients,
    refused_attempts,
    rewrites_of,
    variables_of,
)
from coachbox.trainers.textgrad.team.episodes.formatter import TrajectoryFormatter
from coachbox.trainers.textgrad.team.episodes.transcript import Transcript, frames_of
from coachbox.trainers.textgrad.team.evidence import Evidence
from coachbox.trainers.textgrad.team.paradigms import ParadigmEvaluator

_JUDGED_ALONE = 3
"""The most agents of one policy that are judged alone in an episode."""


class TeamCritic:
    """Criticises and rewrites a team's policies. The calls of each phase are made in parallel."""

    def __init__(self, config: TextGradConfig, client: LLMClient, prompts: Prompts) -> None:
        self.optimizer = PolicyOptimizer(
            llm_config=client, prompts=prompts, temperature=config.critic_temperature
        )
        self._config = config
        self._evaluator = ParadigmEvaluator(config.paradigm, prompts=prompts)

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
        """Rewrite each policy that has a gradient."""
        return rewrites_of(self.optimizer, evidence.team, gradients, step, evidence.about)

    def _calls(
        self, evidence: Evidence, episode: Episode, transcript: Transcript, gradients: Gradients
    ) -> list[Callable[[float], None]]:
        """The critic's calls for one episode. Each takes the share of the evidence to show."""
        optimizer, config, team = self.optimizer, self._config, evidence.team
        batch = "episodes" if config.reduce_gradients else None
        near = Counter(name for step in transcript["transitions"] for name in step["observations"])

        def prompt(agent: str | None, measured: str, share: float) -> str:
            trajectory = TrajectoryFormatter.format_trajectory(transcript, agent)
            return self._evaluator.create_evaluation_prompt(
                shortened(trajectory, share), agent, evidence=shortened(measured, share)
            )

        def judge_alone(name: str, variable: Variable, share: float) -> None:
            measured = joined(evidence.about([name]), refused_attempts(team, name))
            optimizer.accumulate_gradients([variable], prompt(name, measured, share), batch)

        if config.paradigm == "independent":  # No frames: they show more than one agent saw.
            return [
                partial(judge_alone, name, variable)
                for group, variable in gradients.items()
                for name in [name for name, _ in near.most_common() if name in group][
                    :_JUDGED_ALONE
                ]
            ]

        attempts = refused_attempts(team, next(iter(gradients))[0]) if len(gradients) == 1 else ""
        measured = joined(evidence.about(near, whole_team=True), attempts)
        sees_frames = optimizer.client.config.is_multimodal and config.stack_size
        frames = frames_of(episode, config.stack_size, config.frame_size) if sees_frames else ()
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
