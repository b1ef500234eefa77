"""Measuring and showing a policy on the original environment while it is being trained."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Literal

from coachbox.configs import ConfigError, EnvConfig
from coachbox.runlog.records import events
from coachbox.runlog.stopwatch import EVALUATING, spent_on
from coachbox.runlog.storage.sweeps import is_trial
from coachbox.trainers.evaluation.episode_stats import (
    MONITOR_SEED,
    SCORE_SEED,
    Evaluation,
    abort_warning,
    evaluate,
)
from coachbox.trainers.evaluation.episodes import MAX_STEPS, Episode, play_episodes
from coachbox.trainers.evaluation.live_scenes import LiveScenes
from coachbox.trainers.evaluation.verdicts import verdict
from coachbox.trainers.host.context import RunContext
from coachbox.trainers.policies.builtin import BUILTIN_POLICIES, NoSuchPlayerError
from coachbox.trainers.policies.policy import PolicyFactory

Role = Literal["baseline", "teacher", "periodic", "final"]


class Monitor:
    """Reports a trainer's scores and live scenes to its run.

    Nothing here feeds back into training, so it may depend on the clock.
    """

    def __init__(
        self, context: RunContext, env: EnvConfig, opponents: Sequence[str] = ("random",)
    ) -> None:
        """`opponents` are the built-in players to meet in a game. The first gives the score."""
        if not opponents or not set(opponents) <= BUILTIN_POLICIES.keys():
            raise ConfigError(
                f"Opponents should be some of {', '.join(BUILTIN_POLICIES)}, not {list(opponents)}."
            )
        self._context = context
        self._env = env
        self._opponent, *self._further_opponents = dict.fromkeys(opponents)
        self._scenes = LiveScenes(context, env, self._opponent)
        self._scored_version: object = None
        self._references: dict[Role, PolicyFactory] = {}
        """The starting policy and the teacher."""
        self._samples: dict[Role, tuple[int, Sequence[float]]] = {}
        """The episodes and the samples of each role's latest evaluation by this process."""

    def score(self, role: Role, step: int, create_policy: PolicyFactory, count: int) -> Evaluation:
        """Evaluate a policy, report it, and return the result against the first opponent."""
        return self._score(role, step, create_policy, count)[0]

    def score_on_request(
        self, step: int, create_policy: PolicyFactory, count: int, version: object = None
    ) -> None:
        """Make a periodic evaluation now, unless the policy is the one that was last scored.

        `version` must change when a person edits the policy within a step.
        """
        last = self._context.view.scores.get("periodic")
        if last and (last.step, last.count) == (step, count) and version == self._scored_version:
            self._context.log(f"The policy has not changed since it scored {last.score:.2f}")
        else:
            self.score("periodic", step, create_policy, count)
            self._scored_version = version

    def score_baseline(
        self, create_policy: PolicyFactory, count: int, role: Role = "baseline"
    ) -> None:
        """Score the starting policy or a teacher, unless the run has that score already."""
        self._references[role] = create_policy
        known = self._context.view.scores.get(role)
        if known is None or known.count != count or known.opponent not in (None, self._opponent):
            self.score(role, 0, create_policy, count)

    def conclude(self, create_policy: PolicyFactory, step: int, count: int) -> Evaluation:
        """Score the final policy, and keep its first episode as a GIF and as the last scene."""
        with self._context.activity("measuring the final score"):
            for role in self._references:
                self._rescore(role, count)
            result, episode = self._score("final", step, create_policy, count)
            self._scenes.conclude(episode, step)
        return result

    def show_if_due(self, create_policy: PolicyFactory, step: int) -> None:
        """Now and then, if the run is watched, show an episode under the present policy."""
        self._scenes.show_if_due(create_policy, step)

    def show(self, episode: Episode, step: int) -> None:
        """Give viewers an episode of the policy at this step, if the environment can be drawn."""
        self._scenes.show(episode, step)

    @spent_on(EVALUATING)
    def _rescore(self, role: Role, count: int) -> None:
        """Play again what was scored before a resume, since a verdict needs each seed's return.

        The score is reported again only if it has changed, as it may with the settings.
        """
        if self._samples.get(role, (0,))[0] != count:
            policy, known = self._references[role], self._context.view.scores.get(role)
            result = evaluate(self._episodes(role, policy, count, self._opponent))
            self._samples[role] = count, result.samples
            if known is None or (known.score, known.count) != (result.mean_return, count):
                self.score(role, 0, policy, count)

    def _episodes(
        self, role: Role, create_policy: PolicyFactory, count: int, opponent: str
    ) -> Iterator[Episode]:
        # A search must not pick its winner on the episodes that it reports.
        start = MONITOR_SEED if role == "periodic" or is_trial(self._context.run) else SCORE_SEED
        seeds, create = range(start, start + count), BUILTIN_POLICIES[opponent].create
        check = self._context.check
        return play_episodes(create_policy, self._env, seeds, opponent=create, check=check)

    @spent_on(EVALUATING)
    def _score(
        self, role: Role, step: int, create_policy: PolicyFactory, count: int
    ) -> tuple[Evaluation, Episode]:
        episodes_against = partial(self._episodes, role, create_policy, count)
        episodes = episodes_against(self._opponent)
        first = next(episodes)
        result = evaluate(chain([first], episodes))
        self._samples[role] = count, result.samples
        for name in list(self._further_opponents) if result.games else ():
            try:
                self._report(role, step, evaluate(episodes_against(name)), name)
            except NoSuchPlayerError:
                self._further_opponents.remove(name)
                self._context.log(
                    f"{name} can't play this game, so there is no score against it.", "warning"
                )
        # The main score comes last, so that a run which has it has all the others too.
        self._report(role, step, result, self._opponent)
        return result, first

    def _report(self, role: Role, step: int, result: Evaluation, opponent: str) -> None:
        games, aside = result.games, opponent != self._opponent
        if result.aborts:
            self._context.log(abort_warning(result.aborts, f" against {opponent}"), "warning")
        if result.cut_off:
            self._context.log(
                f"{result.cut_off} of {result.episodes} episodes had not ended after "
                f"{MAX_STEPS:,} steps, and were cut off. Set a time limit with max_steps.",
                "warning",
            )
        start, outcome = self._context.view.start_score, None
        if role == "final" and not aside and start and start.role in self._samples:
            outcome = verdict(self._samples[start.role][1], result.samples)
        self._context.emit(
            events.Evaluated(
                role=role,
                step=step,
                score=result.mean_return,
                std=result.std_return,
                interval=result.return_interval,
                verdict=outcome,
                count=result.episodes + len(result.aborts),
                success_rate=result.success_rate,
                backend=result.backend,
                opponent=opponent if games else None,
                win_rate=result.win_rate,
                draw_rate=games.draws / games.count if games else None,
                aside=aside,
            )
        )
