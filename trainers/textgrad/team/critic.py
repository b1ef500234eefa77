"""The critic of a team: from an iteration's episodes to a rewrite of each policy."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from coachbox.configs.schemas.textgrad import TextGradConfig
from coachbox.trainers.evaluation.episodes import Episode
from coachbox.trainers.textgrad.graph import Variable
from coachbox.trainers.textgrad.prompts import Prompts
from coachbox.trainers.textgrad.prompts.text import joined, shortened, shrink_to_fit
from coachbox.trainers.textgrad.rewriting import Gradients, PolicyCritic, refused_attempts
from coachbox.trainers.textgrad.team.episodes.formatter import TrajectoryFormatter
from coachbox.trainers.textgrad.team.episodes.transcript import Transcript, frames_of
from coachbox.trainers.textgrad.team.evidence import Evidence

_Call = Callable[[float], None]
"""A call of the critic, which takes the share of the evidence to show."""
_JUDGED_ALONE = 3
"""The most agents of one policy that are judged alone in an episode."""


class TeamCritic(PolicyCritic):
    """Criticises and rewrites a team's policies. The calls of each phase are made in parallel."""

    _config: TextGradConfig
    _prompts: Prompts

    def criticise(self, evidence: Evidence) -> Gradients:
        """Gradients from the worst episodes and from people, on the agents that are not frozen."""
        gradients = self._variables(evidence.team)
        calls: list[_Call] = []
        for episode, transcript in evidence.worst if gradients else ():
            if self._config.paradigm == "independent":
                calls += self._calls_alone(evidence, transcript, gradients)
            else:
                calls.append(self._team_call(evidence, episode, transcript, gradients))
        self.client.map(shrink_to_fit, calls)
        return gradients

    def _calls_alone(
        self, evidence: Evidence, transcript: Transcript, gradients: Gradients
    ) -> Iterator[_Call]:
        """For each policy, calls about the agents that were near the action the longest.

        They have no frames, which would show more than one agent saw.
        """

        def judge(name: str, variable: Variable, share: float) -> None:
            measured = joined(evidence.about([name]), refused_attempts(evidence.team, name))
            prompt = self._prompt(transcript, name, measured, share)
            self.accumulate_gradients([variable], prompt, self._reduce_group)

        near = _near_the_action(transcript)
        for group, variable in gradients.items():
            for name in [name for name in near if name in group][:_JUDGED_ALONE]:
                yield partial(judge, name, variable)

    def _team_call(
        self, evidence: Evidence, episode: Episode, transcript: Transcript, gradients: Gradients
    ) -> _Call:
        config, team, batch = self._config, evidence.team, self._reduce_group
        attempts = refused_attempts(team, next(iter(gradients))[0]) if len(gradients) == 1 else ""
        measured = joined(evidence.about(_near_the_action(transcript), whole_team=True), attempts)
        sees_frames = self.client.config.is_multimodal and config.stack_size
        frames = frames_of(episode, config.stack_size, config.frame_size) if sees_frames else ()
        own = {name: variable for group, variable in gradients.items() for name in group}

        def judge(share: float) -> None:
            prompt = self._prompt(transcript, None, measured, share)
            images = frames[len(frames) - int(len(frames) * share) :]
            if config.paradigm == "central_global":
                self.accumulate_gradients(list(gradients.values()), prompt, batch, images=images)
            else:
                variables = list(own.values())
                self.accumulate_gradients_credit(variables, prompt, list(own), batch, images=images)

        return judge

    def _prompt(self, episode: Transcript, agent: str | None, measured: str, share: float) -> str:
        trajectory = shortened(TrajectoryFormatter.format_trajectory(episode, agent), share)
        evidence = shortened(measured, share)
        return self._prompts.critic(self._config.paradigm, trajectory, agent, evidence)


def _near_the_action(transcript: Transcript) -> list[str]:
    """The agents that were ever near the action, from the one that was there the longest."""
    steps = Counter(name for step in transcript["transitions"] for name in step["observations"])
    return [name for name, _ in steps.most_common()]
