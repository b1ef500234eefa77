"""The TUI on a run of a million events: how soon it opens, and its memory as it follows."""

import math
import random
import tempfile
import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from statistics import median

import psutil

from coachbox.runlog import RunDirectory
from coachbox.runlog.records import events
from coachbox.runlog.storage.lock import HostLock
from coachbox.trainers.host.reporting.recorder import Recorder
from common import conclude
from terminal import Terminal

EVENTS, FOLLOWED, PER_SECOND = 1_000_000, 300_000, 2_500
METRICS = ("return", "length", "entropy", "value_loss", "policy_loss", "approx_kl")


def story() -> Iterator[events.Event]:
    """Metrics, with a line of the log after every nine."""
    yield events.Planned(subject="A long run", charts=METRICS)
    yield events.Status(state="running")
    noise = random.Random(0)
    for step in count(1):
        values = {name: math.log(step) + noise.gauss(0, 1) for name in METRICS}
        yield events.Metrics(step=step, values=values)
        if step % 9 == 0:
            yield events.Log(message=f"Reached step {step}")


def opening(folder: Path, words: str, *arguments: str) -> float:
    """The median of five, from the start of the process."""
    times = []
    for _ in range(5):
        with Terminal(folder, *arguments) as terminal:
            times.append(terminal.shows(words, listening=2) - terminal.began)
    return median(times)


def growth(folder: Path, recorder: Recorder, rest: Iterator[events.Event], key: str) -> float:
    """Of resident memory, from the second fifth of the time to the last."""
    with Terminal(folder, "attach", "long") as terminal:
        terminal.shows("Reached step")
        terminal.press(key)
        viewer, sizes = psutil.Process(terminal.process.pid), []
        for _ in range(10 * FOLLOWED // PER_SECOND):
            due = time.perf_counter() + 0.1
            for event in islice(rest, PER_SECOND // 10):
                recorder.emit(event)
            terminal.listen(max(0.001, due - time.perf_counter()))
            sizes.append(viewer.memory_info().rss / 1e6)
        recorder.emit(events.Log(message="That is all"))
        if key != "c":  # A viewer that has fallen behind would be flat too.
            terminal.shows("That is all")
    fifth = len(sizes) // 5
    early, late = median(sizes[fifth : 2 * fifth]), median(sizes[-fifth:])
    print(f"following after the key {key!r}: {early:.1f} MB, then {late:.1f} MB", flush=True)
    return late / early - 1


def main() -> None:
    with tempfile.TemporaryDirectory() as place:
        folder, rest = Path(place), story()
        run = RunDirectory.create(folder / "runs", "long", "ppo", {}, {})
        lock, recorder = HostLock.acquire(run), Recorder(run)
        for event in islice(rest, EVENTS):
            recorder.emit(event)
        print(f"{EVENTS:,} events in {run.events.stat().st_size / 1e6:.0f} MB", flush=True)
        stored = opening(folder, "Reached step", "attach", "long")
        run.snapshot.unlink()
        bare = opening(folder, "Reached step", "attach", "long")
        most = max(growth(folder, recorder, rest, key) for key in ("", "c", "g"))
        recorder.close()
        lock.release()
    conclude(
        {
            f"a million events open within 2 s ({stored:.2f})": stored <= 2,
            f"also without the host's snapshot ({bare:.2f})": bare <= 2,
            f"memory grows by under 3% over {FOLLOWED:,} more ({most:.1%})": most < 0.03,
        }
    )


if __name__ == "__main__":
    main()
