"""Train a teacher for each seed, distil it from a cold cache, and score both on 100 episodes.

The decision tree beside them needs scikit-learn.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from decision_tree import tree_return

from coachbox.runlog import Follower, RunDirectory
from coachbox.trainers.devices import start_jax
from coachbox.trainers.policies import load_policy
from common import LARGER, conclude, summary


class Task(NamedTuple):
    teacher: str
    least_return: float
    most_seconds: int = 300
    most_rules: int = 6


TASKS = {
    "Pendulum": Task("--env Pendulum-v1", -170),
    "Acrobot": Task("--env Acrobot-v1", -85),
    "MountainCar": Task("--env MountainCar-v0", -105),
    "LunarLander": Task("--env LunarLander-v3", 250),
    "LunarLanderContinuous": Task("--env LunarLanderContinuous-v3", 250),
    "Pistonball": Task(" --set=".join(["pistonball-ppo", *LARGER]), 98.5, 120, 5),
    "CartPole": Task("cartpole-ppo", 500, 120, 4),
}


class Result(NamedTuple):
    seconds: float
    rules: float
    score: float
    teacher: float
    tree: float


def measure(name: str, seed: int, folder: Path) -> Result:
    summary(folder, "train", *TASKS[name].teacher.split(), f"--seed={seed}", "--run-name=teacher")
    shutil.rmtree(folder / "cache")
    start = time.perf_counter()
    summary(folder, "distill", "teacher", f"--seed={seed}", "--run-name=rules")
    seconds = time.perf_counter() - start
    scores = (summary(folder, "eval", run, "--episodes=100") for run in ("rules", "teacher"))
    rules = Follower(RunDirectory.open(folder / "runs/rules")).new_team().versions[-1].rules
    tree = tree_return(load_policy(str(folder / "runs/teacher")), len(rules), seed)
    result = Result(seconds, len(rules), *(one["mean_return"] for one in scores), tree)
    print(f"{_row(f'{name} {seed}', result)}  {'; '.join(rules)}", flush=True)
    return result


def _row(title: str, result: Result) -> str:
    return f"{title:<30}" + "".join(f"{figure:9.2f}" for figure in result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=TASKS, default=list(TASKS))
    options = parser.parse_args()
    start_jax("cpu")

    print(" " * 30 + "".join(f"{column:>9}" for column in Result._fields))
    verdicts = {}
    for name in options.only:
        results, task = [], TASKS[name]
        for seed in range(options.seeds):
            with tempfile.TemporaryDirectory() as place:
                results.append(measure(name, seed, Path(place)))
        middle, most = (Result(*map(pick, zip(*results, strict=True))) for pick in (median, max))
        print(_row(f"{name} median", middle), flush=True)
        verdicts |= {
            f"{name}: within {task.most_seconds} s": most.seconds <= task.most_seconds,
            f"{name}: at most {task.most_rules} rules": most.rules <= task.most_rules,
            f"{name}: a median return of {task.least_return}": middle.score >= task.least_return,
        }
    conclude(verdicts)


if __name__ == "__main__":
    main()
