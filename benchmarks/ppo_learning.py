"""Train each PPO preset from a cold cache, and score it on episodes that it has never met."""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import median

from common import conclude, summary

TRIALS = {
    "memory": ("success_rate", "memory-ppo"),
    "memory without recurrence": ("success_rate", "memory-ppo", "--set", "agent.rnn=null"),
    "navigation": ("mean_return", "navigation-ppo"),
    "connect4": ("win_rate", "connect4-selfplay", "--total-timesteps", "8000000"),
    "pendulum": ("mean_return", "pendulum-ppo"),
}


def trial(name: str, seed: int, device: str) -> tuple[float, float]:
    """The seconds of the whole `train` command, and the figure that `eval` then gives."""
    figure, *arguments = TRIALS[name]
    with tempfile.TemporaryDirectory() as place:
        folder, start = Path(place), time.perf_counter()
        flags = ("--seed", str(seed), "--device", device, "--run-name", "run")
        rate = summary(folder, "train", *arguments, *flags)["steps_per_second"]
        seconds = time.perf_counter() - start
        episodes = "200" if name == "pendulum" else "1024"
        result = summary(folder, "eval", "run", "--episodes", episodes)[figure]
        if name == "navigation":
            shortest = summary(folder, "eval", "rule", "--env", name, "--episodes", episodes)
            figure, result = "share of the shortest-path player", result / shortest[figure]
    print(
        f"{name:<26} seed {seed} {seconds:6.1f} s {rate:10,.0f} steps/s  {figure} {result:.3f}",
        flush=True,
    )
    return seconds, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()

    runs = {name: [trial(name, n, options.device) for n in range(options.seeds)] for name in TRIALS}
    slowest = max(median(seconds for seconds, _ in each) for each in runs.values())
    memory, without, navigation, connect4, pendulum = (
        median(result for _, result in each) for each in runs.values()
    )
    conclude(
        {
            f"each within 180 s (slowest median {slowest:.0f})": slowest <= 180,
            f"memory succeeds in 85% ({memory:.1%})": memory >= 0.85,
            f"and without recurrence in under 50% ({without:.1%})": without < 0.5,
            f"navigation collects 70% of the shortest path's ({navigation:.1%})": navigation >= 0.7,
            f"connect4, sampled, beats random in 95% ({connect4:.1%})": connect4 >= 0.95,
            f"Pendulum passes -250 ({pendulum:.0f})": pendulum > -250,
        }
    )


if __name__ == "__main__":
    main()
