"""Running `replay`, in the TUI or in plain lines."""

from pathlib import Path

from coachbox.cli.output import Output, has_terminal, print_error
from coachbox.cli.play.playing import run_screen
from coachbox.cli.play.table_text import log_lines
from coachbox.runlog.reading.formatting import short_number
from coachbox.trainers.play.playback import EpisodePlayback
from coachbox.trainers.play.replays import open_replay, replay_summary


def replay(path: Path, *, trust: bool, no_tui: bool, json: bool) -> int:
    """Play a record again. The exit code is 1 if it does not reach the recorded end."""
    output, drawn = Output(json=json), has_terminal() and not (no_tui or json)
    with open_replay(path, trust=trust, drawn=drawn) as (playback, fault):
        if drawn:
            from coachbox.tui.play.replay_app import ReplayApp

            run_screen(ReplayApp(playback))
        elif json:
            output.record(replay_summary(playback))
        else:
            _print_steps(playback, output)
    if fault:
        print_error(fault)
    return int(bool(fault))


def _print_steps(playback: EpisodePlayback, output: Output) -> None:
    episode = playback.replayed
    output.line(f"{playback.env_name}  seed {playback.seed}  {playback.seating}".rstrip())
    if playback.viewers:
        table = playback.table(playback.last, None)["table"]
        output.line("\n".join(log_lines(table, playback.names)))
        lives = zip(playback.names, table.halves, strict=True)
        standing = ", ".join(f"{name} {half.life} LP" for name, half in lives)
        output.line(f"{table.outcome(playback.names) or 'It was cut off.'} {standing}.")
    else:
        for moment in map(playback.moment, range(1, playback.last + 1)):
            reward, total = short_number(moment["reward"]), short_number(moment["total_return"])
            parts = (f"step {moment['step']}", moment["last_move"], f"reward {reward}")
            output.line("  ".join([*filter(None, parts), f"return {total}"]))
        output.line(f"{playback.last} steps  return {episode.total_return:z.2f}  {playback.result}")
    if not playback.fault:
        output.line(playback.remark)
