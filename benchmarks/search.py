"""Search for rules with no teacher, from a cold cache, and score them on 100 episodes."""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import median

from coachbox.runlog import Follower, RunDirectory
from common import conclude, summary

TARGETS = {"pistonball": 96.5, "Pendulum-v1": -200, "MountainCar-v0": -110}
"""The least median return."""


def measure(env_id: str, seed: int, folder: Path, settings: list[str]) -> float:
    config, start = folder / "search.yaml", time.perf_counter()
    config.write_text(f"{{trainer: search, env_id: {env_id}}}")
    flags = [f"--set={setting}" for setting in settings]
    summary(folder, "train", str(config), f"--seed={seed}", "--run-name=run", *flags)
    seconds = time.perf_counter() - start
    score: float = summary(folder, "eval", "run", "--episodes=100")["mean_return"]
    rules = Follower(RunDirectory.open(folder / "runs/run")).new_team().versions[-1].rules
    print(f"{env_id:<16}{seed:4}{seconds:9.1f}{score:9.2f}  {'; '.join(rules)}", flush=True)
    return score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--only", nargs="+", choices=TARGETS, default=list(TARGETS))
    options = parser.parse_args()

    print(f"{'':16}seed  seconds   return  rules")
    verdicts = {}
    for env_id in options.only:
        scores = []
        for seed in options.seeds:
            with tempfile.TemporaryDirectory() as place:
                scores.append(measure(env_id, seed, Path(place), options.set))
        middle, target = median(scores), TARGETS[env_id]
        verdicts[f"{env_id}: a median of {target} ({middle:.2f})"] = middle >= target
    conclude(verdicts)


if __name__ == "__main__":
    main()
