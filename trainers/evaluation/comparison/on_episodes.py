"""Measuring players on the same seeds of one environment."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from coachbox.configs import ConfigError, EnvConfig
from coachbox.envs import EnvSpec
from coachbox.runlog.records.events import Usage
from coachbox.runlog.storage.spending import added
from coachbox.trainers.cost_estimate import Calls
from coachbox.trainers.evaluation.comparison import playing
from coachbox.trainers.evaluation.comparison.comparison import EvalPlan, SubjectResult
from coachbox.trainers.evaluation.comparison.playing import EpisodeOptions
from coachbox.trainers.evaluation.episodes import open_env
from coachbox.trainers.policies import Episode, Evaluation, evaluate
from coachbox.trainers.policies.players import Player, PlayerSetup


@dataclass
class EpisodeSubject:
    """A policy, and in a game its opponent."""

    name: str
    players: Sequence[Player]
    setup: PlayerSetup
    env: EnvConfig
    options: EpisodeOptions
    seeds: range
    calls: Sequence[Calls]
    mock: bool
    evaluation: Evaluation | None = None

    @property
    def usage(self) -> Usage:
        return added(*(one.source.usage() for one in self.players if one.source.usage))

    def measure(self, spent: Usage, progress: Callable[[int], None]) -> SubjectResult:
        self.players = [
            self.setup.player(one.name, one.saved, spent) if one.source.usage else one
            for one in self.players
        ]
        returns: list[float] = []

        def episodes() -> Iterator[Episode]:
            for episode in playing.play(
                self.players, self.env, self.options, self.seeds, lambda: progress(len(returns))
            ):
                returns.append(episode.total_return)
                yield episode

        self.evaluation = found = evaluate(episodes())
        rival = {"opponent": self.players[1].name} if found.games else {}
        return SubjectResult(
            returns,
            found.return_interval,
            found.to_dict() | rival,
            found.win_rate if found.games else found.success_rate,
            playing.warnings_of(found, self.options),
        )


def episode_plan(
    players: Sequence[Player], opponent: Player | None, setup: PlayerSetup, options: EpisodeOptions
) -> EvalPlan:
    """Raises, before anything is played or spent, if one of them can't play."""
    several, rivals = len(players) > 1, [opponent] if opponent else []
    if several and options.gif:
        raise ConfigError("--gif films one policy. Give it one, or use --record and `replay`.")
    env = setup.environment([*players, *rivals], alike=len(players))
    with open_env(env) as opened:
        spec, backend = opened.spec, opened.backend
    game = spec.seats > 1
    seeds, subjects = options.seeds(game=game), []
    for player, folder in zip(players, _folders(players, options.record), strict=True):
        seated = playing.seated([player, *rivals], env, spec, "--opponent")
        calls = playing.likely_calls(seated, env, spec, len(seeds))
        own, mock = replace(options, record=folder), any(one.source.mock for one in seated)
        subject = EpisodeSubject(player.name, seated, setup, env, own, seeds, calls, mock)
        if several:
            _rehearse(subject, spec)
        subjects.append(subject)
    for subject in subjects:
        playing.make_room(subject.options, seeds)
    unit = "game" if game else "episode"
    against = f", against {subjects[0].players[1].name}" if game else ""
    heading = playing.heading(seeds, unit, env.env_id, backend) + against
    return EvalPlan(heading, unit, len(seeds), subjects)


def _rehearse(subject: EpisodeSubject, spec: EnvSpec) -> None:
    """One step shows a misfit at once, and keeps compiling out of the times."""
    options = replace(subject.options, record=None, max_steps=1)
    seeds = subject.seeds[: options.at_once(game=spec.seats > 1)]
    try:
        for player in subject.players:
            player.source.create(spec)
        if not subject.calls:
            list(playing.play(subject.players, subject.env, options, seeds, lambda: None))
    except ConfigError as error:
        raise ConfigError(f"{subject.name}: {error}") from error


def _folders(players: Sequence[Player], record: Path | None) -> list[Path | None]:
    if record is None or len(players) == 1:
        return [record] * len(players)
    names = [re.sub(r"[^\w.-]+", "_", Path(player.name).name).lstrip(".") for player in players]
    if len(set(names)) < len(names) or not all(names):
        names = [f"{place}-{name}" for place, name in enumerate(names, 1)]
    return [record / name for name in names]
