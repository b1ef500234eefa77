"""Train `duel-selfplay` from a cold cache, and duel it against both fixed players."""

import argparse
import tempfile
import time
from pathlib import Path

from common import conclude, summary


def win_rate(folder: Path, policy: str, opponent: str, count: int, *flags: str) -> float:
    duels = "--env", "duel", "--episodes", str(count)
    result = summary(folder, "eval", policy, "--opponent", opponent, *duels, *flags)
    low, high = result["win_rate_interval"]
    seats = " and ".join(f"{seat['win_rate']:.1%}" for seat in result["seats"])
    wins = {reason: counts["wins"] for reason, counts in result["endings"].items()}
    print(
        f"{policy} against {opponent}: {result['win_rate']:.1%} ({low:.1%} to {high:.1%}), "
        f"by seat {seats}, {result['mean_turns']:.1f} turns, wins {wins}",
        flush=True,
    )
    return float(result["win_rate"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", default="0")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as place:
        folder, start = Path(place), time.perf_counter()
        flags = ("--seed", options.seed, "--device", options.device, "--run-name", "agent")
        trained = summary(folder, "train", "duel-selfplay", *flags)
        minutes = (time.perf_counter() - start) / 60
        print(f"{trained['steps']:,} steps at {trained['steps_per_second']:,.0f} a second")
        fixed = win_rate(folder, "greedy", "random", 512)
        random = win_rate(folder, "agent", "random", 512)
        greedy = win_rate(folder, "agent", "greedy", 2048, "--record", str(folder / "kept"))
        for decks in ("[yugi,kaiba]", "old-school"):
            print(f"With only {decks}:", end=" ")
            win_rate(folder, "agent", "greedy", 1024, "--set", f"deck={decks}")
        records = sorted((folder / "kept").iterdir())[:8]
        for record in records:  # It exits with 1 if the end differs.
            summary(folder, "replay", str(record))
        print(f"{len(records)} recorded duels replay to the same end")
    conclude(
        {
            f"greedy beats random in 90% ({fixed:.1%})": fixed >= 0.9,
            f"training takes at most 20 minutes ({minutes:.1f})": minutes <= 20,
            f"the agent beats random in 95% ({random:.1%})": random >= 0.95,
            f"the agent beats greedy in 55% ({greedy:.1%})": greedy >= 0.55,
        }
    )


if __name__ == "__main__":
    main()
