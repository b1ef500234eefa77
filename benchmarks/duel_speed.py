"""Decisions a second in random duels on one core, each with the mover's observation and mask."""

import argparse
import time
from collections.abc import Callable
from random import Random
from statistics import median

import numpy as np

from coachbox.configs.schemas.envs.duel import Duel
from coachbox.envs.duel import Engine, aec
from coachbox.envs.duel.host import DuelHost
from common import conclude

CONFIG = Duel()
HOST, PETTINGZOO = DuelHost(CONFIG), aec.env()


def rules_alone(seed: int) -> int:
    chance, decks = Random(seed), CONFIG.decks_of(0)
    engine = Engine(chance.choice(decks).passcodes, chance.choice(decks).passcodes, seed)
    while engine.decision:
        engine.play(chance.randrange(len(engine.options)))
    return len(engine.answers)


def as_in_training(seed: int) -> int:
    chance, host = Random(seed), HOST
    host.reset(seed)
    while not host.ending():
        host.step(np.array([chance.randrange(host.legal_actions().sum())]))
    return len(host.engine.answers)


def through_pettingzoo(seed: int) -> int:
    """This also puts every option into words."""
    chance, duel = Random(seed), PETTINGZOO
    duel.reset(seed=seed)
    for _ in duel.agent_iter():
        seen, _, terminated, truncated, _ = duel.last()
        duel.step(None if terminated or truncated else chance.randrange(seen["action_mask"].sum()))
    return len(duel.unwrapped.engine.answers)


def rate(play: Callable[[int], int], seeds: range) -> float:
    start = time.perf_counter()
    return sum(map(play, seeds)) / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    rounds = parser.parse_args().rounds

    ways = (rules_alone, as_in_training, through_pettingzoo)
    rates = [[rate(way, range(90 * n, 90 * n + 90)) for way in ways] for n in range(rounds)]
    medians = []
    for way, each in zip(ways, zip(*rates, strict=True), strict=True):
        medians.append(median(each))
        print(f"{way.__name__:<20}{medians[-1]:8,.0f}  ({min(each):,.0f} to {max(each):,.0f})")
    _, training, pettingzoo = medians
    conclude(
        {
            f"5,000 decisions/s with observations ({training:,.0f})": training >= 5000,
            f"and as many through PettingZoo ({pettingzoo:,.0f})": pettingzoo >= 5000,
        }
    )


if __name__ == "__main__":
    main()
