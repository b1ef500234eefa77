"""Resident memory, workers included, over runs ten times as long as their presets."""

import argparse
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

from coachbox.configs import load_config
from coachbox.runlog import Follower, RunDirectory
from coachbox.runlog.storage.directory import is_run
from common import COACHBOX, conclude, environment


def megabytes_by_tenth(preset: str, device: str) -> list[float]:
    """The median in each tenth of the training."""
    total = 10 * (load_config(preset).planned_steps or 0)
    samples: list[list[float]] = [[] for _ in range(10)]
    with tempfile.TemporaryDirectory() as place:
        flags = ("--total-timesteps", str(total), "--device", device, "--run-name", "run")
        host = psutil.Popen(
            [COACHBOX, "train", preset, *flags],
            env=environment(Path(place)),
            stdout=subprocess.DEVNULL,
        )
        run = Path(place, "runs", "run")
        while not is_run(run) and host.poll() is None:
            time.sleep(0.1)
        follower = Follower(RunDirectory.open(run))
        while host.poll() is None:
            list(follower.new_events())
            with suppress(psutil.NoSuchProcess):
                size = sum(one.memory_info().rss for one in [host, *host.children(recursive=True)])
                if 0 < follower.view.step < (follower.view.plan.total_steps or 0):
                    samples[10 * follower.view.step // total].append(size / 1e6)
            time.sleep(0.1)
        if host.returncode:
            raise SystemExit(f"{preset} failed")
    return [median(tenth) for tenth in samples]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "presets", nargs="*", default=["cartpole-ppo", "memory-ppo", "pendulum-ppo"]
    )
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()

    targets = {}
    for preset in options.presets:
        sizes = megabytes_by_tenth(preset, options.device)
        print(f"{preset:<18}", *(f"{size:5.0f}" for size in sizes), "MB", flush=True)
        growth = sizes[-1] / sizes[1] - 1  # The first tenth still loads and compiles.
        targets[f"{preset} grows by under 3% ({growth:+.1%})"] = growth < 0.03
    conclude(targets)


if __name__ == "__main__":
    main()
