"""`eval`."""

from collections.abc import Iterator
from pathlib import Path

from coachbox.cli.output import Output, print_note, short_path
from coachbox.configs import ConfigError, EnvConfig
from coachbox.configs.environments import ENV_CHOICES
from coachbox.configs.layers import Layer, assignment_layer
from coachbox.configs.loader import resolve_env
from coachbox.configs.schema import checked_device
from coachbox.runlog.atomic import write_atomically
from coachbox.runlog.narration import usage_words
from coachbox.trainers.devices import start_jax
from coachbox.trainers.policies import Episode, PolicySource, evaluate, load_policy, play_episodes
from coachbox.trainers.policies.recordings import as_gif, as_record


def set_up(
    name: str, env_id: str | None, assignments: list[str], device: str, runs_dir: Path | None
) -> tuple[PolicySource, EnvConfig]:
    """The player, and the environment that it is to play: its own, unless the flags differ."""
    try:
        device = checked_device(device)
    except ValueError as error:
        raise ConfigError(f"--device {error}, not {device!r}.") from None
    overrides = [assignment_layer(assignment) for assignment in assignments]
    player = load_policy(name, runs_dir, warn=print_note)
    if player.env and env_id in (None, player.env.env_id):
        base = Layer(name, player.env.to_dict())
    elif env_id:
        base = Layer("--env", {"env_id": env_id})
    else:
        raise ConfigError(f"{name} needs an environment. Add --env with {ENV_CHOICES}.")
    environment = resolve_env([base, *overrides])
    if player.needs_jax:
        start_jax(device, print_note)
    return player, environment


def score(
    player: PolicySource,
    env: EnvConfig,
    seeds: range,
    num_envs: int,
    record: Path | None,
    gif: Path | None,
    *,
    json: bool,
) -> int:
    """Play one episode for each seed, keep what was asked for, and print the result."""
    output = Output(json=json)
    if gif and (gif.is_dir() or gif.suffix.lower() != ".gif"):
        raise ConfigError(f"--gif: {gif} should be a file whose name ends in .gif.")
    _make_folder("--gif", gif and gif.parent)
    _make_folder("--record", record)
    if record and (taken := [seed for seed in seeds if _record_path(record, seed).exists()]):
        raise ConfigError(
            f"--record: {_record_path(record, taken[0])} exists already. Choose another folder."
        )

    def kept_episodes() -> Iterator[Episode]:
        for episode in play_episodes(player.create, env, seeds, num_envs=num_envs):
            if record:
                write_atomically(
                    _record_path(record, episode.seed), as_record(episode), durable=False
                )
            if gif and episode.seed == seeds[0]:
                gif.write_bytes(as_gif(episode))
            yield episode

    result = evaluate(kept_episodes())
    usage = player.usage() if player.usage else None
    if json:
        unknown = {"cost_usd": None} if usage and usage.unpriced_calls else {}
        spent = {**dict(usage), **unknown} if usage else {}
        output.record(result.to_dict() | spent | ({"mock": True} if player.mock else {}))
        return 0
    output.line(
        f"{result.episodes} episodes of {env.env_id} on {result.backend}, "
        f"seeds {seeds[0]} to {seeds[-1]}"
    )
    rows = {
        "return": f"{result.mean_return:.2f} ± {result.std_return:.2f}",
        "won": f"{round((result.success_rate or 0) * result.episodes)} of {result.episodes}",
        "length": f"{result.mean_length:.1f} steps",
        "policy": player.checkpoint and short_path(player.checkpoint),
        "model": player.mock and "the mock, which learns nothing",
        "spent": usage and usage_words(usage, mock=player.mock),
        "records": record,
        "gif": gif,
    }
    for name, value in rows.items():
        if value:
            output.line(f"  {name:<8} {value}")
    return 0


def _record_path(folder: Path, seed: int) -> Path:
    return folder / f"episode-{seed:06}.json"


def _make_folder(flag: str, folder: Path | None) -> None:
    try:
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ConfigError(f"{flag}: can't make the folder {folder}: {error.strerror}.") from error
