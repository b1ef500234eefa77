"""Playing the episodes of `eval` and `battle`, and keeping records and films of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from coachbox.configs import ConfigError, EnvConfig
from coachbox.configs.schemas.envs.external import ExternalEnv
from coachbox.configs.schemas.envs.ygopro import YGOPro
from coachbox.envs import EnvSpec
from coachbox.runlog.storage.atomic import write_atomically
from coachbox.trainers.cost_estimate import Calls
from coachbox.trainers.evaluation.episode_stats import GAMES, GAMES_AT_ONCE
from coachbox.trainers.evaluation.episodes import DEFAULT_NUM_ENVS, MAX_STEPS
from coachbox.trainers.evaluation.folders import make_folder, record_path
from coachbox.trainers.evaluation.recordings import as_gif, as_record
from coachbox.trainers.policies import Episode, Evaluation, play_episodes
from coachbox.trainers.policies.builtin import BUILTIN_POLICIES
from coachbox.trainers.policies.players import Player

_EPISODES = 100
_RANDOM = Player("random", BUILTIN_POLICIES["random"])


@dataclass(frozen=True)
class EpisodeOptions:
    """How much to play, and what to keep of it. None leaves a number to the environment's kind."""

    episodes: int | None = None
    num_envs: int | None = None
    seed: int = 0
    max_steps: int | None = None
    record: Path | None = None
    gif: Path | None = None

    def at_once(self, *, game: bool) -> int:
        return self.num_envs or (GAMES_AT_ONCE if game else DEFAULT_NUM_ENVS)

    def seeds(self, *, game: bool) -> range:
        return range(self.seed, self.seed + (self.episodes or (GAMES if game else _EPISODES)))


def seated(
    players: Sequence[Player], env: EnvConfig, spec: EnvSpec, rivalry: str
) -> Sequence[Player]:
    """A policy, and in a game its opponent. `rivalry` is what asked for a second player."""
    game = spec.seats > 1
    if len(players) > 1 and not game:
        advice = "Score them on the same seeds with `coachbox eval POLICY POLICY`."
        if spec.own_rewards and isinstance(env, ExternalEnv):
            advice = "If its agents are rivals, add --set zero_sum=true."
        raise ConfigError(
            f"{rivalry} needs a game in which players take turns, such as connect4, and "
            f"{env.env_id} is not one. {advice}"
        )
    return [*players, _RANDOM] if game and len(players) == 1 else players


def play(
    players: Sequence[Player],
    env: EnvConfig,
    options: EpisodeOptions,
    seeds: range,
    check: Callable[[], None],
) -> Iterator[Episode]:
    """The episodes in order, recorded and filmed as asked. `check` is called at every step."""
    first, last = players[0], players[-1]
    for episode in play_episodes(
        first.source.create,
        env,
        seeds,
        opponent=last.source.create,
        num_envs=options.at_once(game=len(players) > 1),
        max_steps=options.max_steps or MAX_STEPS,
        check=check,
    ):
        if options.gif and episode.seed == seeds[0]:
            options.gif.write_bytes(as_gif(episode))
        if options.record:
            _record(episode, (first.name, last.name), options.record)
        yield episode


def warnings_of(result: Evaluation, options: EpisodeOptions) -> list[str]:
    warning = (
        f"{result.cut_off:,} of {result.episodes:,} episodes had not ended after "
        f"{options.max_steps or MAX_STEPS:,} steps, and were cut off. --max-steps sets the limit."
    )
    return [warning] * bool(result.cut_off)


def make_room(options: EpisodeOptions, seeds: range) -> None:
    """Make the folders for what is to be kept, where nothing will be overwritten."""
    gif, record = options.gif, options.record
    if gif and (gif.is_dir() or gif.suffix.lower() != ".gif"):
        raise ConfigError(f"--gif: {gif} should be a file whose name ends in .gif.")
    make_folder("--gif", gif and gif.parent)
    make_folder("--record", record)
    if record and (taken := [seed for seed in seeds if record_path(record, seed).exists()]):
        raise ConfigError(
            f"--record: {record_path(record, taken[0])} exists already. Choose another folder."
        )


def likely_calls(
    players: Sequence[Player], env: EnvConfig, spec: EnvSpec, episodes: int
) -> list[Calls]:
    """Those of the players that call a model."""
    estimates = filter(None, (player.source.likely_calls for player in players))
    return [estimate(env, spec, episodes) for estimate in estimates]


def heading(seeds: range, unit: str, played: str, backend: str) -> str:
    """Which episodes of what."""
    if len(seeds) == 1:
        return f"1 {unit} of {played} on {backend}, seed {seeds[0]}"
    return f"{len(seeds)} {unit}s of {played} on {backend}, seeds {seeds[0]} to {seeds[-1]}"


def _record(episode: Episode, players: tuple[str, str], folder: Path) -> None:
    path = record_path(folder, episode.seed)
    write_atomically(path, as_record(episode, players), durable=False)
    if isinstance(episode.env, YGOPro) and not episode.cut_off:
        from coachbox.envs.adapters.ygopro.replays import as_yrp

        replay = as_yrp(episode.env, episode.seed, episode.actions)
        write_atomically(path.with_suffix(".yrp"), replay, durable=False)
