from random import Random

import pytest

from coachbox.envs.duel import Engine
from coachbox.envs.duel.cards.pool import POOL
from support.duel_soak import PAIRS, builtin_decks, soak


@pytest.mark.slow
@pytest.mark.parametrize("first_seed", range(len(PAIRS)), ids=map("-".join, PAIRS))
def test_random_duels_end_with_every_card_in_one_place_at_every_step(first_seed):
    for seed in range(first_seed, 25 * len(PAIRS), len(PAIRS)):
        assert soak(builtin_decks(seed), seed).ending in ("life points", "deck-out")


@pytest.mark.slow
def test_random_decks_full_of_effects_duel_as_soundly():
    cards = [facts.passcode for facts in POOL for _ in range(3 if facts.text else 1)]
    for seed in range(60):
        chance = Random(seed)
        assert soak([chance.sample(cards, 40), chance.sample(cards, 40)], seed).ending


def test_the_soak_notices_a_card_in_two_places(monkeypatch):
    play = Engine.play

    def play_and_copy(engine, answer):
        play(engine, answer)
        engine.table.sides[0].deck.append(engine.table.sides[0].deck[0])

    monkeypatch.setattr(Engine, "play", play_and_copy)
    with pytest.raises(AssertionError, match=r"seed 7, step 1: .*two places"):
        soak(builtin_decks(7), 7)
