"""Opening a record for `replay`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from coachbox.configs.loading.reading import read_bytes
from coachbox.runlog.errors import RunError
from coachbox.trainers.evaluation.episodes import open_env
from coachbox.trainers.evaluation.recordings import parse_record
from coachbox.trainers.play.playback import EpisodePlayback
from coachbox.trainers.policies.players import PlayerSetup

MAX_BYTES = 256_000_000


@contextmanager
def open_replay(path: Path, *, trust: bool, drawn: bool) -> Iterator[tuple[EpisodePlayback, str]]:
    """Yield the replayed episode, and an error message if it differs from its record."""
    record = parse_record(_read(path), str(path))
    episode = record.episode(str(path), trust=trust)
    PlayerSetup("replay it", trust=trust).prepare([], [episode.env])
    with open_env(episode.env) as env:
        seats = [f"seat {seat}" for seat in range(env.spec.seats)]
        players = record.players if len(record.players) == len(seats) else seats
        playback = EpisodePlayback(env, episode, players, str(path), drawn=drawn)
        playback.compare(record.length, record.result)
        fault = f"{path} does not replay as recorded: {'; '.join(playback.differences)}."
        if episode.backend != env.backend:
            fault += f" It was recorded on {episode.backend}."
        yield playback, fault if playback.fault else ""


def replay_summary(playback: EpisodePlayback) -> dict[str, object]:
    """The line of `replay --json`."""
    episode = playback.replayed
    summary = {
        "env": playback.env_name,
        "seed": playback.seed,
        "backend": episode.backend,
        "length": len(episode.actions),
        "return": episode.total_return,
        "success": episode.success if episode.has_goal else None,
        "result": None if episode.cut_off else episode.result,
        "ending": episode.ending,
        "turns": episode.turns,
        "cut_off": episode.cut_off or None,
        "as_recorded": not playback.fault,
        "differences": playback.differences,
    }
    return {key: value for key, value in summary.items() if value is not None}


def _read(path: Path) -> bytes:
    if path.is_dir():
        first = min(path.glob("*.json"), default=None)
        example = f", such as {first}" if first else " that --record wrote"
        raise RunError(f"{path} is a folder. Name one record{example}.")
    if path.suffix.lower() in (".yrp", ".yrpx"):
        raise RunError(
            f"{path} is a replay of YGOPro's, which only its engine plays. Open it in YGOPro."
        )
    if not path.exists():
        raise RunError(f"Can't read {path}: there is no such file.")
    return read_bytes(path, str(path), MAX_BYTES)
