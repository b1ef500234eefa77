"""The critic of a team: from an iteration's episodes to a rewrite of each policy."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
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
_Shown = Sequence[tuple[Episode, Transcript]]
_SHARE_OF_THE_BEST = 0.5


class TeamCritic(PolicyCritic):
    """Criticises and rewrites a team's policies. The calls of each phase are made in parallel."""

    _config: TextGradConfig
    _prompts: Prompts

    def criticise(self, evidence: Evidence) -> Gradients:
        """Gradients from the worst episodes and from people, on the agents that are not frozen."""
        gradients = self._variables(evidence.team)
        calls: list[_Call] = []
        apart = self._config.reduce_gradients
        for shown in [[one] for one in evidence.worst] if apart else [evidence.worst]:
            if self._config.paradigm == "independent":
                calls += self._calls_alone(evidence, shown, gradients)
            elif gradients:
                calls.append(self._team_call(evidence, shown, gradients))
        self.client.map(shrink_to_fit, calls)
        return gradients

    def _calls_alone(
        self, evidence: Evidence, shown: _Shown, gradients: Gradients
    ) -> Iterator[_Call]:
        """For each policy, a call about the agent that was near the action the longest.

        They have no frames, which would show more than one agent saw.
        """

        def judge(name: str, variable: Variable, share: float) -> None:
            measured = joined(evidence.about([name]), refused_attempts(evidence.team, name))
            prompt = self._prompt(evidence, shown, name, measured, share)
            self.accumulate_gradients([variable], prompt, self._reduce_group)

        near = _near_the_action(shown)
        for group, variable in gradients.items():
            for name in [name for name in near if name in group][:1]:
                yield partial(judge, name, variable)

    def _team_call(self, evidence: Evidence, shown: _Shown, gradients: Gradients) -> _Call:
        config, team, batch = self._config, evidence.team, self._reduce_group
        attempts = refused_attempts(team, next(iter(gradients))[0]) if len(gradients) == 1 else ""
        measured = joined(evidence.about(_near_the_action(shown), whole_team=True), attempts)
        sees_frames = self.client.config.is_multimodal and config.stack_size
        frames = frames_of(shown[0][0], config.stack_size, config.frame_size) if sees_frames else ()
        own = {name: variable for group, variable in gradients.items() for name in group}

        def judge(share: float) -> None:
            prompt = self._prompt(evidence, shown, None, measured, share)
            images = frames[len(frames) - int(len(frames) * share) :]
            if config.paradigm == "central_global":
                self.accumulate_gradients(list(gradients.values()), prompt, batch, images=images)
            else:
                variables = list(own.values())
                self.accumulate_gradients_credit(variables, prompt, list(own), batch, images=images)

        return judge

    def _prompt(
        self, evidence: Evidence, shown: _Shown, agent: str | None, measured: str, share: float
    ) -> str:
        def written(episode: Transcript, share: float) -> str:
            return shortened(TrajectoryFormatter.format_trajectory(episode, agent), share)

        episodes = [written(transcript, share) for _, transcript in shown]
        for best in evidence.good[:1]:
            if all(best is not transcript for _, transcript in shown):
                short = written(best, share * _SHARE_OF_THE_BEST)
                episodes.append(f"For comparison, the best episode:\n\n{short}")
        paradigm = self._config.paradigm
        return self._prompts.critic(paradigm, joined(*episodes), agent, shortened(measured, share))


def _near_the_action(shown: _Shown) -> list[str]:
    """The agents that were ever near the action, from the one that was there the longest."""
    steps = (step for _, transcript in shown for step in transcript["transitions"])
    return [
        name for name, _ in Counter(n for step in steps for n in step["observations"]).most_common()
    ]
