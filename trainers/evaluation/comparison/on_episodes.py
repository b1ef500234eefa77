"""Planning what `eval` and `battle` play on one environment, before anything is spent."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from coachbox.configs import ConfigError, EnvConfig
from coachbox.envs import EnvSpec, ExternalEnv
from coachbox.trainers.evaluation.comparison.comparison import EvalPlan
from coachbox.trainers.evaluation.comparison.playing import EpisodeOptions, EpisodeSubject
from coachbox.trainers.evaluation.episodes import open_env, spec_of
from coachbox.trainers.policies.players import Player, PlayerSetup


def episode_plan(
    players: Sequence[Player], opponent: str | None, setup: PlayerSetup, options: EpisodeOptions
) -> EvalPlan:
    """Plan the same seeds for every player. Raises `ConfigError` if one of them can't play."""
    opponents = setup.players(opponent)
    if len(players) > 1 and options.gif:
        raise ConfigError("--gif films one policy. Give it one, or use --record and `replay`.")
    env = setup.environment([*players, *opponents], alike=len(players))
    with open_env(env) as opened:
        spec, backend = opened.spec, opened.backend
    if opponents:
        _require_game(env, spec, "--opponent")
    elif spec.seats > 1:
        opponents = [Player.builtin("random")]
    subjects = [
        EpisodeSubject([player, *opponents], setup, env, spec, replace(options, record=folder))
        for player, folder in zip(players, _record_folders(players, options.record), strict=True)
    ]
    if len(subjects) > 1:
        for subject in subjects:
            _try_one_step(subject)
    for subject in subjects:
        subject.make_folders()
    first, against = subjects[0], f", against {opponents[0].name}" if opponents else ""
    return EvalPlan(first.heading(backend) + against, first.unit, len(first.seeds), subjects)


def battle_plan(
    first: str, second: str, setup: PlayerSetup, options: EpisodeOptions
) -> EpisodeSubject:
    """Plan the games of one policy against another."""
    players = setup.players(first, second)
    env = setup.environment(players)
    subject = EpisodeSubject(players, setup, env, spec_of(env), options)
    _require_game(env, subject.spec, "battle")
    subject.make_folders()
    return subject


def _require_game(env: EnvConfig, spec: EnvSpec, needed_by: str) -> None:
    if spec.seats == 1:
        advice = "Score them on the same seeds with `coachbox eval POLICY POLICY`."
        if spec.own_rewards and isinstance(env, ExternalEnv):
            advice = "If its agents are rivals, add --set zero_sum=true."
        raise ConfigError(
            f"{needed_by} needs a game in which players take turns, such as connect4, and "
            f"{env.env_id} is not one. {advice}"
        )


def _try_one_step(subject: EpisodeSubject) -> None:
    """Find out early if a player does not fit. This also keeps compiling out of the times."""
    count = min(len(subject.seeds), subject.num_envs)
    options = replace(subject.options, episodes=count, max_steps=1, record=None)
    try:
        for player in subject.players:
            player.source.create(subject.spec)
        if not subject.calls:
            list(replace(subject, options=options).play(lambda _: None))
    except ConfigError as error:
        raise ConfigError(f"{subject.name}: {error}") from error


def _record_folders(players: Sequence[Player], record: Path | None) -> list[Path | None]:
    """A folder of its own for each of several players."""
    if record is None or len(players) == 1:
        return [record] * len(players)
    names = [re.sub(r"[^\w.-]+", "_", Path(player.name).name).lstrip(".") for player in players]
    if len(set(names)) < len(names) or not all(names):
        names = [f"{place}-{name}" for place, name in enumerate(names, 1)]
    return [record / name for name in names]
