"""The yardstick for players: the same seeds of one environment."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from coachbox.cli.estimates import Calls
from coachbox.cli.measure import evaluation, scores
from coachbox.cli.measure.evaluation import Trial
from coachbox.cli.measure.yardstick import EvalPlan, Result
from coachbox.cli.players import Player, Setup
from coachbox.configs import ConfigError, EnvConfig
from coachbox.envs import EnvSpec
from coachbox.runlog.records.events import Usage
from coachbox.runlog.storage.spending import added
from coachbox.trainers.evaluation.episodes import open_env
from coachbox.trainers.policies import Episode, Evaluation, evaluate


@dataclass
class Contender:
    """A policy, and in a game its opponent."""

    name: str
    players: Sequence[Player]
    setup: Setup
    env: EnvConfig
    trial: Trial
    seeds: range
    calls: Sequence[Calls]
    mock: bool
    evaluation: Evaluation | None = None

    @property
    def usage(self) -> Usage:
        return added(*(one.source.usage() for one in self.players if one.source.usage))

    def measure(self, spent: Usage, progress: Callable[[int], None]) -> Result:
        self.players = [
            self.setup.player(one.name, one.saved, spent) if one.source.usage else one
            for one in self.players
        ]
        returns: dict[int, float] = {}

        def episodes() -> Iterator[Episode]:
            for episode in evaluation.play(
                self.players, self.env, self.trial, self.seeds, lambda: progress(len(returns))
            ):
                returns[episode.seed] = episode.total_return
                yield episode

        self.evaluation = found = evaluate(episodes())
        rival = {"opponent": self.players[1].name} if found.games else {}
        return Result(
            returns,
            found.return_interval,
            found.to_dict() | rival,
            found.win_rate if found.games else found.success_rate,
            evaluation.warnings_of(found, self.trial),
        )


def episode_course(
    players: Sequence[Player], opponent: Player | None, setup: Setup, trial: Trial
) -> EvalPlan:
    """Raises, before anything is played or spent, if one of them can't play."""
    several, rivals = len(players) > 1, [opponent] if opponent else []
    if several and trial.gif:
        raise ConfigError("--gif films one policy. Give it one, or use --record and `replay`.")
    env = setup.environment([*players, *rivals], alike=len(players))
    with open_env(env) as opened:
        spec, backend = opened.spec, opened.backend
    game = spec.seats > 1
    seeds, contenders = trial.seeds(game=game), []
    for player, folder in zip(players, _folders(players, trial.record), strict=True):
        seated = evaluation.seated([player, *rivals], env, spec, "--opponent")
        calls = evaluation.likely_calls(seated, setup, env, spec, len(seeds))
        own, mock = replace(trial, record=folder), any(one.source.mock for one in seated)
        contender = Contender(player.name, seated, setup, env, own, seeds, calls, mock)
        if several:
            _rehearse(contender, spec)
        contenders.append(contender)
    for contender in contenders:
        evaluation.make_room(contender.trial, seeds)
    unit = "game" if game else "episode"
    against = f", against {contenders[0].players[1].name}" if game else ""
    subject = scores.heading(seeds, unit, env.env_id, backend) + against
    return EvalPlan(subject, unit, len(seeds), contenders)


def _rehearse(contender: Contender, spec: EnvSpec) -> None:
    """One step shows a misfit at once, and keeps compiling out of the times."""
    trial = replace(contender.trial, record=None, max_steps=1)
    seeds = contender.seeds[: trial.at_once(game=spec.seats > 1)]
    try:
        for player in contender.players:
            player.source.create(spec)
        if not contender.calls:
            list(evaluation.play(contender.players, contender.env, trial, seeds, lambda: None))
    except ConfigError as error:
        raise ConfigError(f"{contender.name}: {error}") from error


def _folders(players: Sequence[Player], record: Path | None) -> list[Path | None]:
    if record is None or len(players) == 1:
        return [record] * len(players)
    names = [re.sub(r"[^\w.-]+", "_", Path(player.name).name).lstrip(".") for player in players]
    if len(set(names)) < len(names) or not all(names):
        names = [f"{place}-{name}" for place, name in enumerate(names, 1)]
    return [record / name for name in names]
