"""Measuring policies on the same seeds of one environment, for `eval` and `battle`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from coachbox.configs import ConfigError, EnvConfig
from coachbox.configs.schemas.envs.ygopro import YGOPro
from coachbox.envs import EnvSpec, ExternalEnv
from coachbox.runlog.records.events import Usage
from coachbox.runlog.storage.atomic import write_atomically
from coachbox.runlog.storage.spending import added
from coachbox.trainers.evaluation.comparison.comparison import (
    Comparison,
    EvalOptions,
    Progress,
    SubjectResult,
)
from coachbox.trainers.evaluation.episode_stats import (
    GAMES,
    GAMES_AT_ONCE,
    Evaluation,
    abort_warning,
    evaluate,
)
from coachbox.trainers.evaluation.episodes import (
    DEFAULT_NUM_ENVS,
    MAX_STEPS,
    Episode,
    open_env,
    play_episodes,
    spec_of,
)
from coachbox.trainers.evaluation.recordings import as_gif, as_record, make_folder, record_path
from coachbox.trainers.evaluation.render_worker import draw_safely
from coachbox.trainers.policies.players import Player, PlayerSetup

_EPISODES = 100


@dataclass
class EpisodeSubject:
    """A `Subject` that plays an environment."""

    players: Sequence[Player]
    """The policy, and in a game its opponent."""
    setup: PlayerSetup
    env: EnvConfig
    spec: EnvSpec
    options: EvalOptions
    evaluation: Evaluation | None = None
    """Set by `measure`."""

    def __post_init__(self) -> None:
        options, game = self.options, self.spec.seats > 1
        count = options.episodes or (GAMES if game else _EPISODES)
        self.name = self.players[0].name
        self.unit = "game" if game else "episode"
        self.seeds = range(options.seed, options.seed + count)
        self.num_envs = options.num_envs or (GAMES_AT_ONCE if game else DEFAULT_NUM_ENVS)
        self.max_steps = options.max_steps or MAX_STEPS
        self.mock = any(player.source.mock for player in self.players)
        estimates = (player.source.likely_calls for player in self.players)
        self.calls = [estimate(self.env, self.spec, count) for estimate in estimates if estimate]

    @property
    def usage(self) -> Usage:
        return added(*(one.source.usage() for one in self.players if one.source.usage))

    def heading(self, backend: str, played: str = "") -> str:
        """Say which episodes are played, as in `5 games of duel on python, seeds 0 to 4`."""
        seeds, place = self.seeds, f"{played or self.env.env_id} on {backend}"
        if len(seeds) == 1:
            return f"1 {self.unit} of {place}, seed {seeds[0]}"
        return f"{len(seeds)} {self.unit}s of {place}, seeds {seeds[0]} to {seeds[-1]}"

    def make_folders(self) -> None:
        """Make the folders for the GIF and the records, and refuse to overwrite a record."""
        gif, record = self.options.gif, self.options.record
        if gif:
            if gif.is_dir() or gif.suffix.lower() != ".gif":
                raise ConfigError(f"--gif: {gif} should be a file whose name ends in .gif.")
            make_folder("--gif", gif.parent)
        if record:
            make_folder("--record", record)
            for seed in self.seeds:
                if (path := record_path(record, seed)).exists():
                    raise ConfigError(f"--record: {path} exists already. Choose another folder.")

    def measure(self, spent: Usage, progress: Progress) -> SubjectResult:
        self.players = [
            self.setup.player(one.name, one.saved, spent) if one.source.usage and one.saved else one
            for one in self.players
        ]
        self.evaluation = result = evaluate(self.play(progress))
        summary, won = result.to_dict(), result.success_rate
        if result.games:
            summary["opponent"], won = self.players[1].name, result.win_rate
        warnings = self.warnings(result)
        return SubjectResult(result.samples, result.return_interval, summary, won, warnings)

    def play(self, progress: Progress) -> Iterator[Episode]:
        """Play the episodes in order, and record and film them if the options ask for it."""
        done = 0
        episodes = play_episodes(
            self.players[0].source.create,
            self.env,
            self.seeds,
            opponent=self.players[-1].source.create,
            num_envs=self.num_envs,
            max_steps=self.max_steps,
            check=lambda: progress(done),
        )
        for done, episode in enumerate(episodes, start=1):
            if self.options.gif and done == 1:
                self.options.gif.write_bytes(draw_safely(as_gif, episode))
            if self.options.record:
                self._record(episode, record_path(self.options.record, episode.seed))
            yield episode

    def warnings(self, result: Evaluation) -> list[str]:
        """Warn of episodes that reached the limit on steps or aborted, and of repeats."""
        warnings = [abort_warning(result.aborts)] if result.aborts else []
        if result.cut_off:
            warnings.append(
                f"{result.cut_off:,} of {result.episodes:,} episodes had not ended after "
                f"{self.max_steps:,} steps, and were cut off. --max-steps sets the limit."
            )
        if result.repeats:
            warnings.append(
                "Every game from the same seat went the same way, so more games tell nothing more."
            )
        return warnings

    def _record(self, episode: Episode, path: Path) -> None:
        names = (self.name, self.players[-1].name)
        write_atomically(path, as_record(episode, names), durable=False)
        if isinstance(episode.env, YGOPro) and not (episode.cut_off or episode.fault):
            from coachbox.envs.adapters.ygopro.env import as_yrp

            if replay := as_yrp(episode.env, episode.env_seed, episode.actions):
                write_atomically(path.with_suffix(".yrp"), replay, durable=False)


def compare_on_episodes(
    players: Sequence[Player], setup: PlayerSetup, options: EvalOptions
) -> Comparison:
    """Plan the same seeds for every player. Raises `ConfigError` if one of them can't play."""
    opponents = setup.players(options.opponent)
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
            try_one_step(subject)
    for subject in subjects:
        subject.make_folders()
    first, against = subjects[0], f", against {opponents[0].name}" if opponents else ""
    heading = first.heading(backend) + against
    return Comparison(subjects, heading, len(first.seeds), first.unit, setup.overrides)


def battle_plan(
    first: str, second: str, setup: PlayerSetup, options: EvalOptions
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


def try_one_step(subject: EpisodeSubject) -> None:
    """Find out early if a player does not fit. This also keeps compiling out of the times."""
    count = min(len(subject.seeds), subject.num_envs)
    options = replace(subject.options, episodes=count, max_steps=1, record=None)
    try:
        for player in subject.players:
            player.source.create(subject.spec)
        if not subject.calls:
            list(replace(subject, options=options).play(lambda _: None))
    except ConfigError as error:
        named = str(error).startswith(f"{subject.name} ")
        raise ConfigError(str(error) if named else f"{subject.name}: {error}") from error


def _record_folders(players: Sequence[Player], record: Path | None) -> list[Path | None]:
    """A folder of its own for each of several players."""
    if record is None or len(players) == 1:
        return [record] * len(players)
    names = [re.sub(r"[^\w.-]+", "_", Path(player.name).name).lstrip(".") for player in players]
    if len(set(names)) < len(names) or not all(names):
        names = [f"{place}-{name}" for place, name in enumerate(names, 1)]
    return [record / name for name in names]
