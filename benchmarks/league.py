"""Train Connect Four with a league and by plain self-play, and put both on the ladder.

It needs the extra `openspiel`.
"""

import argparse
import tempfile
import time
from pathlib import Path

from coachbox.runlog.storage.checkpoints import list_checkpoints
from coachbox.trainers.evaluation.comparison.comparison import EvalOptions
from coachbox.trainers.evaluation.comparison.ladder import Ladder
from coachbox.trainers.policies.players import PlayerSetup
from common import conclude, summary

METHODS = {"plain": 0, "league": 0.25}
"""The `league_share` of each."""
CHECKPOINTS = 6


def played(folder: Path, names: list[str], games: int) -> Ladder:
    setup = PlayerSetup("rate it", runs_dir=folder / "runs")
    ladder = Ladder(names, setup, EvalOptions(games), checkpoints=False)
    ladder.play(lambda _: None)
    return ladder


def measure(folder: Path, name: str, seed: int, steps: int) -> dict[str, bool]:
    settings = {
        "league_share": METHODS[name],
        "total_timesteps": steps,
        "save_interval": steps // (8192 * CHECKPOINTS) + 1,
        "keep_checkpoints": 100,
    }
    flags = [f"--set={key}={value}" for key, value in settings.items()]
    start = time.perf_counter()
    summary(folder, "train", "connect4-selfplay", f"--seed={seed}", f"--run-name={name}", *flags)
    seconds = time.perf_counter() - start

    last, *earlier = map(str, list_checkpoints(folder / "runs" / name / "checkpoints"))
    ladder = played(folder, [last, *earlier], 200)
    shares = [ladder.games[last, other].pairing.score for other in earlier]
    mcts = summary(folder, "battle", name, "mcts:100", "--episodes=400")["win_rate"]
    print(
        f"{name} {seed}: {seconds:.0f} s, wins {mcts:.1%} against mcts:100, and of the points "
        f"against earlier checkpoints, latest first, {', '.join(f'{x:.0%}' for x in shares)}",
        flush=True,
    )
    return {
        f"{name} {seed}: within ten minutes": seconds <= 600,
        f"{name} {seed}: the last checkpoint beats every earlier one": min(shares) > 0.5,
        f"{name} {seed}: beats mcts:100 in most games": mcts > 0.5,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1])
    parser.add_argument("--steps", type=int, default=40_000_000)
    options = parser.parse_args()

    verdicts = {}
    for seed in options.seeds:
        with tempfile.TemporaryDirectory() as place:
            for name in METHODS:
                verdicts |= measure(Path(place), name, seed, options.steps)
            games = played(Path(place), ["league", "plain"], 1000).games["league", "plain"]
            print(f"league against plain {seed}: {games.counts}", flush=True)
    conclude(verdicts)


if __name__ == "__main__":
    main()
