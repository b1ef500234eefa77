"""Seeded random duels across all deck pairs, with every card's place checked at every step."""

import argparse
import time
from collections import Counter

from common import conclude
from support.duel_soak import PAIRS, builtin_decks, soak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--duels", type=int, default=10_000)
    duels = parser.parse_args().duels

    endings: Counter[str] = Counter()
    lengths, start = [], time.perf_counter()
    for seed in range(duels):
        try:
            engine = soak(builtin_decks(seed), seed)
        except AssertionError as error:
            print(error, flush=True)
        else:
            endings[engine.ending] += 1
            lengths.append(len(engine.answers))
    print(
        f"{duels:,} duels over {len(PAIRS)} deck pairs in "
        f"{time.perf_counter() - start:.0f} s: {sum(lengths):,} decisions, "
        f"at most {max(lengths, default=0)} in one"
    )
    for ending, count in endings.most_common():
        print(f"{count:7,}  ended by {ending}")
    failed = duels - len(lengths)
    conclude({f"no error, and every card always in one place ({failed} failed)": not failed})


if __name__ == "__main__":
    main()
