"""`replay`."""

from pathlib import Path

from coachbox.cli.output import Output, has_terminal, print_error
from coachbox.cli.play.reel import Reel
from coachbox.cli.play.screen import run_screen
from coachbox.cli.play.table_text import log_lines
from coachbox.cli.players import Setup
from coachbox.configs.loading.reading import read_bytes
from coachbox.runlog.errors import RunError
from coachbox.runlog.reading.formatting import short_number
from coachbox.trainers.evaluation.episodes import open_env
from coachbox.trainers.evaluation.recordings import parse_record

MAX_BYTES = 256_000_000


def replay(path: Path, *, trust: bool, no_tui: bool, json: bool) -> int:
    """Play a record again. The exit code is 1 if it does not reach the recorded end."""
    output, record = Output(json=json), parse_record(_read(path), str(path))
    episode, drawn = record.episode(str(path), trust=trust), has_terminal() and not (no_tui or json)
    Setup("replay it", None, (), "cpu", trust, None).prepare([], [episode.env])
    with open_env(episode.env) as env:
        seats = [f"seat {seat}" for seat in range(env.spec.seats)]
        players = record.players if len(record.players) == len(seats) else seats
        reel = Reel(env, episode, players, str(path), drawn=drawn)
        reel.compare(record.length, record.result)
        if drawn:
            from coachbox.tui.play.replay_app import ReplayApp

            run_screen(ReplayApp(reel))
        elif json:
            output.record(_summary(reel))
        else:
            _print_story(reel, output)
    if reel.fault:
        other = f" It was recorded on {episode.backend}." * (episode.backend != env.backend)
        print_error(f"{path} does not replay as recorded: {'; '.join(reel.differences)}.{other}")
    return int(bool(reel.fault))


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


def _print_story(reel: Reel, output: Output) -> None:
    episode = reel.replayed
    output.line(f"{reel.env_name}  seed {reel.seed}  {reel.seating}".rstrip())
    if reel.viewers:
        table = reel.table(reel.last, None)["table"]
        output.line("\n".join(log_lines(table, reel.names)))
        lives = zip(reel.names, table.halves, strict=True)
        standing = ", ".join(f"{name} {half.life} LP" for name, half in lives)
        output.line(f"{table.outcome(reel.names) or 'It was cut off.'} {standing}.")
    else:
        for moment in map(reel.moment, range(1, reel.last + 1)):
            reward, total = short_number(moment["reward"]), short_number(moment["total_return"])
            parts = (f"step {moment['step']}", moment["last_move"], f"reward {reward}")
            output.line("  ".join([*filter(None, parts), f"return {total}"]))
        output.line(f"{reel.last} steps  return {episode.total_return:z.2f}  {reel.result}")
    if not reel.fault:
        output.line(reel.remark)


def _summary(reel: Reel) -> dict[str, object]:
    episode = reel.replayed
    summary = {
        "env": reel.env_name,
        "seed": reel.seed,
        "backend": episode.backend,
        "length": len(episode.actions),
        "return": episode.total_return,
        "success": episode.success if episode.has_goal else None,
        "result": None if episode.cut_off else episode.result,
        "ending": episode.ending,
        "turns": episode.turns,
        "cut_off": episode.cut_off or None,
        "as_recorded": not reel.fault,
        "differences": reel.differences,
    }
    return {key: value for key, value in summary.items() if value is not None}
