"""Train on ygoenv: over a folder of decks that make it abort, and then on one deck.

It needs ygoenv, and WindBot's decks: https://github.com/IceYGO/windbot.
"""

import argparse
import re
import shutil
import tempfile
import time
from pathlib import Path

from coachbox.configs import ConfigError
from coachbox.envs.adapters.ygopro.cards import in_checkout, missing_cards
from coachbox.envs.adapters.ygopro.decks import to_links
from coachbox.envs.duel.cards.ydk import parse_ydke
from common import coachbox, conclude, summary

CONFIG = str(Path(__file__).parents[1] / "examples" / "real_decks.yaml")


def loads(deck: Path) -> bool:
    database, code_list = in_checkout("card_database"), in_checkout("code_list_file")
    assert database, "ygoenv's checkout has no card database"
    try:
        return not missing_cards(parse_ydke(*to_links([str(deck)])), database, code_list)
    except ConfigError:
        return False


def over_all_decks(folder: Path, decks: list[Path], steps: int) -> dict[str, bool]:
    (kept := folder / "decks").mkdir()
    usable = [shutil.copy(deck, kept) for deck in decks if loads(deck)]
    flags = f"--set=deck={kept}", f"--total-timesteps={steps}", "--set=score_episodes=32"
    log = coachbox(folder, "train", CONFIG, "--run-name=all", "--no-tui", *flags)
    aborts = ["0", *re.findall(r"in training \(([\d,]+) so far", log)][-1]
    result = summary(folder, "eval", "all", "--episodes=256")
    print(
        f"{len(usable)} of {len(decks)} decks load. {aborts} duels aborted in {steps:,} steps of "
        f"training, and {result.get('aborted', 0)} of 256 in eval. The agent won "
        f"{result['win_rate']:.1%} of the others against random.",
        *(f"\n  {fault} ({count})" for fault, count in result.get("aborts", {}).items()),
        flush=True,
    )
    return {"training and eval outlive aborts": aborts != "0" and "aborted" in result}


def on_one_deck(folder: Path, deck: Path) -> dict[str, bool]:
    start = time.perf_counter()
    trained = summary(folder, "train", CONFIG, "--run-name=one", f"--set=deck={deck}")
    seconds = time.perf_counter() - start
    result = summary(folder, "eval", "one", "--episodes=256")
    low, high = result["win_rate_interval"]
    print(
        f"{deck.stem}: {trained['steps']:,} steps in {seconds:.0f} s, then "
        f"{result['win_rate']:.1%} ({low:.1%} to {high:.1%}) against random, with "
        f"{result.get('aborted', 0)} aborts"
    )
    return {"the interval against random is above 50%": low > 0.5}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("decks", type=Path, help="a folder of .ydk files")
    parser.add_argument("--one", default="AI_BlueEyes", help="the name of one of them")
    parser.add_argument("--steps", type=int, default=100_000, help="over all decks")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as place:
        verdicts = over_all_decks(Path(place), sorted(options.decks.glob("*.ydk")), options.steps)
        verdicts |= on_one_deck(Path(place), options.decks / f"{options.one}.ydk")
    conclude(verdicts)


if __name__ == "__main__":
    main()
