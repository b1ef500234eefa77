"""What the TUI costs a run, its machine and its link, and what losing the TUI or the host does."""

import tempfile
import time
from pathlib import Path
from statistics import mean

import psutil

from coachbox.runlog.steering import commands
from common import conclude
from live_run import NAME, LiveRun
from terminal import Terminal

SIZES = ((80, 24), (200, 50))
ROUNDS, SECONDS = 5, 6
WATCHED_ROUNDS = 15
"""On a shared machine, five leave the share uncertain by more than the target allows."""
SCREENS = {"run": "", "charts": "c", "log": "g", "machine": "m", "home": "\x7f"}


def attached(folder: Path, size: tuple[int, int], key: str = "") -> Terminal:
    terminal = Terminal(folder, "attach", NAME, size=size)
    terminal.shows("steps/s")
    terminal.press(key)
    terminal.listen(2)
    return terminal


def alone(run: LiveRun) -> float:
    return run.pace_during(lambda: time.sleep(SECONDS))


def share_while_watched(folder: Path, run: LiveRun, size: tuple[int, int]) -> float:
    """Watched and unwatched take turns, so that the machine's moods fall on both."""
    unwatched, watched = [], []
    for _ in range(WATCHED_ROUNDS):
        unwatched.append(alone(run))
        with attached(folder, size) as terminal:
            watched.append(run.pace_during(lambda: terminal.listen(SECONDS)))
    print(f"{size}: {mean(watched):,.0f} steps/s watched, {mean(unwatched):,.0f} not", flush=True)
    return mean(watched) / mean(unwatched)


def appetite(folder: Path, size: tuple[int, int], screen: str, settle: int) -> tuple[float, float]:
    """The viewer's share of a core, and its kB a second."""
    with attached(folder, size, SCREENS[screen]) as terminal:
        terminal.listen(settle)
        viewer, before = psutil.Process(terminal.process.pid), terminal.received
        viewer.cpu_percent()
        terminal.listen(SECONDS)
        core, written = viewer.cpu_percent() / 100, (terminal.received - before) / SECONDS / 1000
    print(f"{size} {screen:<8}{core:6.1%} of a core {written:6.1f} kB/s", flush=True)
    return core, written


def share_after_loss(folder: Path, run: LiveRun, loss: str) -> tuple[float, bool]:
    """The run's pace as a share of its pace alone, and whether every viewer ended."""
    unwatched, after, ended = [], [], True
    for _ in range(ROUNDS):
        unwatched.append(alone(run))
        terminal = attached(folder, SIZES[-1])
        if loss == "hang-up":
            terminal.hang_up()
        elif loss == "kill":
            terminal.process.kill()
        after.append(alone(run))  # Nothing reads the terminal meanwhile, which is to freeze it.
        terminal.hang_up()
        time.sleep(2)
        ended &= terminal.process.poll() is not None
        terminal.process.kill()
    return mean(after) / mean(unwatched), ended


def seconds_until_dead(folder: Path, run: LiveRun) -> float:
    with attached(folder, SIZES[0]) as terminal:
        killed = time.perf_counter()
        run.process.kill()
        return terminal.shows("DEAD") - killed


def main() -> None:
    targets, views = {}, [(size, screen) for size in SIZES for screen in SCREENS]
    with tempfile.TemporaryDirectory() as place, LiveRun(folder := Path(place)) as run:
        for size in SIZES:
            share = share_while_watched(folder, run, size)
            targets[f"training keeps 85% of its speed at {size} ({share:.1%})"] = share >= 0.85
        written = max(appetite(folder, *view, settle=0)[1] for view in views)
        targets[f"live, under 30 kB/s ({written:.1f})"] = written < 30
        for loss in ("hang-up", "freeze", "kill"):
            share, ended = share_after_loss(folder, run, loss)
            # The pace of a run alone varies by a few percent.
            targets[f"after a {loss} the run keeps its speed ({share:.0%})"] = share >= 0.95
            targets[f"after a {loss} no viewer is left"] = ended
        run.send(commands.Pause())
        core = max(appetite(folder, *view, settle=6)[0] for view in views)
        targets[f"idle, under 3% of a core ({core:.1%})"] = core < 0.03
        dead = seconds_until_dead(folder, run)
        targets[f"a dead host shows within 3 s ({dead:.2f})"] = dead <= 3
    conclude(targets)


if __name__ == "__main__":
    main()
