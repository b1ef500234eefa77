"""Running `replay`, in the TUI or in plain lines."""

from pathlib import Path

from coachbox.cli.output import Output, has_terminal, print_error
from coachbox.cli.play.duel_lines import log_lines
from coachbox.cli.play.playing import run_screen, step_line
from coachbox.configs.loading.reading import read_bytes
from coachbox.runlog.errors import RunError
from coachbox.trainers.evaluation.episodes import open_env
from coachbox.trainers.evaluation.recordings import parse_record
from coachbox.trainers.play.playback import EpisodePlayback
from coachbox.trainers.policies.players import PlayerSetup

MAX_BYTES = 256_000_000


def replay(path: Path, *, trust: bool, no_tui: bool, json: bool) -> int:
    """Play a record again. The exit code is 1 if it does not reach the recorded end."""
    output, drawn = Output(json=json), has_terminal() and not (no_tui or json)
    record = parse_record(_read(path), str(path))
    episode = record.episode(str(path), trust=trust)
    PlayerSetup("replay it", trust=trust).prepare([], [episode.env])
    with open_env(episode.env) as env:
        seats = [f"seat {seat}" for seat in range(env.spec.seats)]
        players = record.players if len(record.players) == len(seats) else seats
        playback = EpisodePlayback(env, episode, players, str(path), drawn=drawn)
        playback.compare(record.length, record.result)
        if drawn:
            from coachbox.tui.play.replay_app import ReplayApp

            run_screen(ReplayApp(playback))
        elif json:
            output.record(_summary(playback))
        else:
            _print_steps(playback, output)
    if differences := "; ".join(playback.differences):
        backend = (
            "" if episode.backend == env.backend else f" It was recorded on {episode.backend}."
        )
        print_error(f"{path} does not replay as recorded: {differences}.{backend}")
    return 1 if differences else 0


def _print_steps(playback: EpisodePlayback, output: Output) -> None:
    episode = playback.replayed
    output.line(f"{playback.env_name}  seed {playback.seed}  {playback.seating}".rstrip())
    if playback.viewers:
        table = playback.table(playback.last, None).table
        output.line("\n".join(log_lines(table, playback.names)))
        lives = zip(playback.names, table.halves, strict=True)
        life_points = ", ".join(f"{name} {half.life} LP" for name, half in lives)
        output.line(f"{table.outcome(playback.names) or 'It was cut off.'} {life_points}.")
    else:
        for index in range(1, playback.last + 1):
            output.line(step_line(playback.frame(index)))
        output.line(f"{playback.last} steps  return {episode.total_return:z.2f}  {playback.result}")
    if not playback.fault:
        output.line(playback.remark)


def _summary(playback: EpisodePlayback) -> dict[str, object]:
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
