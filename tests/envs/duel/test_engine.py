from copy import deepcopy
from random import Random

import numpy as np
import pytest

from coachbox.envs.duel import Engine, Kind, Option, Place, Zone
from coachbox.envs.duel.cards.decks import BUILTIN_DECKS
from coachbox.envs.duel.cards.pool import BY_NAME
from support.staged_duel import Seat, Staged

OX, ELF = "Battle Ox", "Mystical Elf"
DECKS = [BUILTIN_DECKS[name].passcodes for name in ("yugi", "old-school")]


def draw_order(duel):
    return [
        tuple(card.facts.passcode for card in side.hand + side.deck[::-1])
        for side in duel.table.sides
    ]


def random_steps(duel, seed):
    chance = Random(seed)
    while duel.decision:
        yield duel
        duel.play(chance.randrange(len(duel.options)))


def test_without_a_seed_the_decks_are_drawn_in_their_listed_order():
    duel = Engine(*DECKS)
    duel.play(Option(Kind.END_TURN))
    assert draw_order(duel) == DECKS


def test_a_seed_decides_the_order_of_both_decks():
    one, same, other = (draw_order(Engine(*DECKS, seed)) for seed in (0, 0, 1))
    assert one == same
    for player in (0, 1):
        assert DECKS[player] != one[player] != other[player]
        assert sorted(one[player]) == sorted(DECKS[player])


def test_a_copy_plays_on_alike_and_apart():
    duel = Engine(*DECKS, seed=3)
    for _ in zip(range(40), random_steps(duel, 0), strict=False):
        pass
    copy = deepcopy(duel)
    list(random_steps(duel, 1))
    assert copy.winner is None
    list(random_steps(copy, 1))
    assert (copy.winner, copy.table.history) == (duel.winner, duel.table.history)


def test_an_option_names_its_kind_card_and_places_but_no_hidden_card():
    duel = Staged(Seat(attack=[OX]), Seat(attack=[ELF], set=["Hane-Hane"]))
    duel.do(Kind.BATTLE_PHASE)
    attack = (Kind.ATTACK, BY_NAME[OX], Place(0, Zone.MONSTER, 0))
    assert duel.options == [
        Option(*attack, Place(1, Zone.MONSTER, 0), BY_NAME[ELF]),
        Option(*attack, Place(1, Zone.MONSTER, 1), None),
        Option(Kind.MAIN_PHASE_2),
        Option(Kind.END_TURN),
    ]
    assert duel.labels() == [
        "Battle Ox (M1) attacks Mystical Elf (their M1)",
        "Battle Ox (M1) attacks a hidden card (their M2)",
        "Go to Main Phase 2",
        "End the turn",
    ]


def test_no_two_options_of_a_question_read_alike():
    for seed in range(20):
        for duel in random_steps(Engine(*DECKS, seed), seed):
            assert len(set(duel.labels())) == len(duel.options), duel.labels()


def test_labels_tell_apart_copies_in_a_graveyard_and_last_will_from_its_summon():
    duel = Staged(Seat(hand=["Last Will", "Last Will", "Dark Hole"], attack=[OX], deck=[ELF]))
    duel.activate("Last Will")
    duel.activate("Dark Hole")
    assert duel.labels()[:2] == ["Activate Last Will (hand 1)", "Use the effect of Last Will"]
    duel = Staged(Seat(hand=["Monster Reborn"]), Seat(graveyard=[OX, OX]))
    duel.activate("Monster Reborn")
    assert duel.labels() == [f"Special Summon {OX} (their graveyard {n})" for n in (1, 2)]


@pytest.mark.parametrize("form", [int, np.int64])
def test_an_answer_is_an_option_or_its_index(form):
    by_index, by_option = Engine(*DECKS), Engine(*DECKS)
    by_index.play(form(1))
    by_option.play(by_option.options[1])
    assert by_index.answers == by_option.answers == [1]
    assert by_index.table.history == by_option.table.history


@pytest.mark.parametrize("answer", [-1, 99, Option(Kind.BATTLE_PHASE)])
def test_an_illegal_answer_is_refused_and_changes_nothing(answer):
    duel = Engine(*DECKS)
    asked = duel.decision
    with pytest.raises(ValueError, match="legal options"):
        duel.play(answer)
    assert (duel.decision, duel.answers) == (asked, [])


def test_a_card_outside_the_pool_is_refused():
    with pytest.raises(ValueError, match="123"):
        Engine([*DECKS[0], 123], DECKS[1])
