"""How much skill can win in `duel`: a searcher with determinised rollouts, against `greedy`.

At a decision it guesses the hidden cards, tries each option, and lets `greedy` play both sides for
a few turns. All options meet the same guesses. It knows both deck lists, but no hidden card.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from copy import copy
from functools import partial
from random import Random

import numpy as np

from coachbox.envs import Duel
from coachbox.envs.duel.cards.pool import BY_PASSCODE
from coachbox.envs.duel.greedy.player import greedy_scores
from coachbox.envs.duel.host import DuelHost, lead
from coachbox.envs.duel.rules import moves
from coachbox.envs.duel.rules.options import Decision, Kind, Procedure
from coachbox.envs.duel.rules.state import Card, DuelOver, Side, Table
from coachbox.envs.duel.rules.turns import OPENING_HAND, play_turn
from coachbox.runlog.intervals import mean_interval

TURNS_AHEAD = 4
FIRST_GUESSES = 4


def copied(table: Table) -> Table:
    """A copy of a table between two turns, when no card has a flag."""
    twins, sides = {}, (Side(0, ()), Side(1, ()))
    for side, twin in zip(table.sides, sides, strict=True):
        twin.life, twin.shown, twin.peeked = side.life, [*side.shown], side.peeked
        twin.copies = defaultdict(lambda: defaultdict(int))  # Only observations read them.
        for zone, cards in (side.piles | side.rows).items():
            for c in filter(None, cards):
                state = c.face_up, c.defending, c.revealed, c.equipped_to, c.turns_left
                twins[c] = Card(c.facts, c.owner, c.controller, zone, *state)
            (twin.piles | twin.rows)[zone][:] = [twins.get(card) for card in cards]
        twin.monsters = [twins[card] for card in side.monsters]
        twin.back_row = [twins[card] for card in side.back_row]
    in_force = [twins[card] for card in table.in_force]
    for card in in_force:
        card.equipped_to = twins.get(card.equipped_to)
    return Table(sides, copy(table.shuffler), table.turn, table.turn_player, in_force=in_force)


def guess(table: Table, player: int, rng: Random) -> None:
    """Deal anew what the player can't see. `greedy` is known to set no spells."""
    other, known = table.sides[1 - player], [*table.sides[1 - player].shown]
    placed = [card for card in other.monsters + other.back_row if not card.seen_by(player)]
    loose = other.deck[: len(other.deck) - other.peeked]
    for card in other.hand:
        known.remove(card.facts) if card.facts in known else loose.append(card)
    pool = sorted((card.facts for card in placed + loose), key=lambda facts: facts.number)
    rng.shuffle(pool)
    for card in placed:
        kind = card.facts.category, card.facts.tributes
        card.facts = rng.choice([one for one in pool if (one.category, one.tributes) == kind])
        pool.remove(card.facts)
    rng.shuffle(pool)
    for card, facts in zip(loose, pool, strict=True):
        card.facts = facts
    rng.shuffle(table.sides[player].deck)
    table.shuffler = rng


def greedy(table: Table, decision: Decision) -> int:
    scores = greedy_scores(table, decision)
    return scores.index(max(scores))


def turns(table: Table, count: int) -> Procedure[None]:
    for _ in range(count):
        yield from play_turn(table)


def rollout(start: Table, answers: list[int], option: int, seed: int) -> float:
    """What an option leads to for its player, in the turn that began at `start`."""
    table = copied(start)
    rules = turns(table, TURNS_AHEAD)
    decision = next(rules)
    for answer in answers:
        decision = rules.send(decision.options[answer])
    player = decision.player
    guess(table, player, Random(seed))
    try:
        while True:
            decision = rules.send(decision.options[option])
            option = greedy(table, decision)
    except DuelOver as over:
        return -1 if over.loser == player else 1
    except StopIteration:
        return -lead(table) if player else lead(table)


def search(table: Table, decision: Decision, tried: partial[float], seeds: list[int]) -> int:
    """Race the options against `greedy`'s, and leave that only for a gain above its error."""
    usual = greedy(table, decision)
    if decision.options[usual].kind is Kind.PASS and not (table.attack or table.summoned):
        return usual
    gains: dict[int, list[float]] = {n: [] for n in range(len(decision.options)) if n != usual}
    done, count = 0, FIRST_GUESSES
    while gains and count <= len(seeds):
        for seed in seeds[done:count]:
            baseline = tried(usual, seed)
            for option, own in gains.items():
                own.append(tried(option, seed) - baseline)
        hope = {n: np.mean(own) + np.std(own) / count**0.5 for n, own in gains.items()}
        kept = sorted(hope, key=hope.__getitem__)[-max(1, len(seeds) // count) :]
        gains, done, count = {n: gains[n] for n in kept if hope[n] > 0}, count, 2 * count
    return next((n for n, own in gains.items() if np.mean(own) > np.std(own) / done**0.5), usual)


def decisions(table: Table, rules: Procedure[None], answers: list[int]) -> Iterator[Decision]:
    """Each decision of a turn. The caller appends its answer."""
    with suppress(StopIteration):
        decision = next(rules)
        while True:
            yield decision
            decision = rules.send(decision.options[answers[-1]])


def duel(guesses: int, seed: int) -> tuple[bool, bool]:
    """Whether the searcher wins its seat of this deal, and whether the decks are matched."""
    seat, env, rng = seed % 2, DuelHost(Duel()), Random(seed)
    env.reset(seed - seat)
    first, second = (Side(n, [BY_PASSCODE[c] for c in env.decks[n].passcodes]) for n in (0, 1))
    table = Table((first, second), Random(f"deal {seed - seat}"))
    for player in (0, 1):
        moves.shuffle_deck(table, player)
        moves.draw(table, player, OPENING_HAND)
    try:
        while True:
            start, answers = copied(table), list[int]()
            for decision in decisions(table, play_turn(table), answers):
                if decision.player == seat:
                    seeds = [rng.getrandbits(32) for _ in range(guesses)]
                    answers.append(search(table, decision, partial(rollout, start, answers), seeds))
                else:
                    answers.append(greedy(table, decision))
    except DuelOver as over:
        return over.loser != seat, sum(deck.name == "old-school" for deck in env.decks) != 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--duels", type=int, default=512)
    parser.add_argument("--guesses", type=int, default=32, help="the most for one decision")
    parser.add_argument("--jobs", type=int, default=2)
    options, began = parser.parse_args(), time.perf_counter()
    with ProcessPoolExecutor(options.jobs) as pool:
        played = np.array([*pool.map(partial(duel, options.guesses), range(options.duels))])
    wins, matched = played.reshape(-1, 2, 2).mean(axis=1).T
    for name, deals in ("all", wins), ("matched", wins[matched > 0]), ("other", wins[matched == 0]):
        low, high = mean_interval([*deals]) or (0, 1)
        print(f"{name} decks: {deals.mean():.1%} of {2 * len(deals)} ({low:.1%} to {high:.1%})")
    print(f"{options.jobs * (time.perf_counter() - began) / options.duels:.1f} s a duel")


if __name__ == "__main__":
    main()
