from random import Random

import numpy as np
import pytest

from coachbox.configs.schemas.envs.duel import Duel
from coachbox.envs.duel import Engine
from coachbox.envs.duel.cards.pool import BY_NAME
from coachbox.envs.duel.greedy.player import greedy_scores
from coachbox.envs.duel.host import DuelHost

FILLER = "Blue-Eyes White Dragon"


def told(first, second, turns):
    """What two greedy players do with these opening cards, in words."""
    engine = Engine(
        *([BY_NAME[name].passcode for name in [*top, *[FILLER] * 30]] for top in (first, second))
    )
    while engine.table.turn <= turns:
        engine.play(int(np.argmax(greedy_scores(engine.table, engine.decision))))
    return [f"{one.player} {one.words(None)}" for one in engine.table.history if one.turn <= turns]


def test_it_summons_its_best_monster_and_makes_the_attack_that_wins():
    story = told(["Celtic Guardian"], ["Feral Imp", "Battle Ox", "Celtic Guardian"], turns=2)
    assert "1 summoned Battle Ox" in story
    assert "1 attacked Celtic Guardian with Battle Ox" in story


def test_it_makes_no_attack_that_loses():
    story = told(["Battle Ox"], ["Celtic Guardian"], turns=2)
    assert "0 summoned Battle Ox" in story
    assert not [line for line in story if "attacked" in line]


def test_it_keeps_removal_until_it_gains_and_plays_it_before_its_own_monster():
    assert "0 activated Dark Hole" not in told(["Dark Hole", "Battle Ox"], [], turns=3)
    story = told(["Battle Ox"], ["Celtic Guardian", "Dark Hole"], turns=2)
    assert story.index("1 activated Dark Hole") < story.index("1 summoned Celtic Guardian")


def test_it_sets_a_trap_and_springs_it():
    story = told(["Trap Hole"], ["Battle Ox"], turns=2)
    assert story.index("0 activated Trap Hole") < story.index("1 lost Battle Ox")


@pytest.mark.slow
def test_it_beats_a_random_player_from_either_seat_even_through_small_pages():
    host, chance, wins = DuelHost(Duel(max_options=4)), Random(0), 0
    for seed in range(60):
        host.reset(seed)
        while not host.ending():
            greedy = host.seat() == seed % 2
            action = host.action_scores().argmax() if greedy else chance.randrange(len(host.page))
            host.step(np.array([action]))
        wins += host.engine.winner == seed % 2
    assert wins >= 54
