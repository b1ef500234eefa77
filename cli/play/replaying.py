"""Running `replay`, in the TUI or in plain lines."""

from pathlib import Path

from coachbox.cli.output import Output, has_terminal, print_error
from coachbox.cli.play.screen import run_screen
from coachbox.cli.play.table_text import log_lines
from coachbox.runlog.reading.formatting import short_number
from coachbox.trainers.play.reel import EpisodeReel
from coachbox.trainers.play.replays import open_replay, replay_summary


def replay(path: Path, *, trust: bool, no_tui: bool, json: bool) -> int:
    """Play a record again. The exit code is 1 if it does not reach the recorded end."""
    output, drawn = Output(json=json), has_terminal() and not (no_tui or json)
    with open_replay(path, trust=trust, drawn=drawn) as (reel, fault):
        if drawn:
            from coachbox.tui.play.replay_app import ReplayApp

            run_screen(ReplayApp(reel))
        elif json:
            output.record(replay_summary(reel))
        else:
            _print_steps(reel, output)
    if fault:
        print_error(fault)
    return int(bool(fault))


def _print_steps(reel: EpisodeReel, output: Output) -> None:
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
