import pytest

from coachbox.envs.duel import Engine, Kind, Option
from coachbox.envs.duel.aec import env
from coachbox.envs.duel.cards.decks import BUILTIN_DECKS
from coachbox.envs.duel.rules.state import TurnPhase
from support.staged_duel import Seat, Staged

OX, ELF, IMP, DRAGON = "Battle Ox", "Mystical Elf", "Feral Imp", "Blue-Eyes White Dragon"
DECKS = [BUILTIN_DECKS[name].passcodes for name in ("yugi", "kaiba")]


def test_a_duel_opens_with_8000_life_points_and_five_cards_each():
    table = Engine(*DECKS, seed=0).table
    assert [(side.life, len(side.hand)) for side in table.sides] == [(8000, 5)] * 2


def test_only_the_first_turn_has_no_draw_and_no_battle():
    duel, turns = Engine(*DECKS, seed=0), []
    for _ in range(3):
        player = duel.decision.player
        hand = duel.table.sides[player].hand
        turns.append((player, len(hand), Option(Kind.BATTLE_PHASE) in duel.options))
        duel.play(Option(Kind.END_TURN))
    assert turns == [(0, 5, False), (1, 6, True), (0, 6, True)]


@pytest.mark.parametrize(
    ("way", "between"),
    [
        ([Kind.END_TURN], []),
        (
            [Kind.BATTLE_PHASE, Kind.MAIN_PHASE_2, Kind.END_TURN],
            [TurnPhase.START_STEP, TurnPhase.BATTLE_STEP, TurnPhase.END_STEP, TurnPhase.MAIN_2],
        ),
    ],
)
def test_the_phases_come_in_order_and_each_lets_the_opponent_respond(way, between):
    duel, phases, way = Staged(Seat(hand=[OX]), Seat(set=["Waboku"])), [], list(way)
    while way or duel.offered(Kind.PASS):
        if duel.offered(Kind.PASS):
            assert duel.decision.player == 1
            phases.append(duel.table.phase)
        duel.choose(Kind.PASS if duel.offered(Kind.PASS) else way.pop(0))
    assert phases == [TurnPhase.MAIN_1, *between, TurnPhase.END, TurnPhase.DRAW, TurnPhase.STANDBY]


def test_main_phase_2_allows_a_summon_but_no_second_battle():
    duel = Staged(Seat(hand=[OX]))
    duel.do(Kind.BATTLE_PHASE)
    assert not duel.offered(Kind.SUMMON)
    duel.do(Kind.MAIN_PHASE_2)
    assert (duel.offered(Kind.SUMMON), duel.offered(Kind.BATTLE_PHASE)) == ([OX], [])


def test_the_turn_player_discards_down_to_six_at_the_end():
    duel = Staged(Seat(hand=[OX, IMP, *[ELF] * 6]), Seat(hand=[ELF] * 7))
    duel.end_turn()
    duel.do(Kind.DISCARD, IMP)
    duel.do(Kind.DISCARD, ELF)
    assert (duel.table.turn, duel.names("graveyard")) == (4, ([IMP, ELF], []))


@pytest.mark.parametrize(("life", "winner"), [(1701, None), (1700, 0), (100, 0)])
def test_a_player_with_no_life_points_left_loses_at_once(life, winner):
    duel = Staged(Seat(attack=[OX]), Seat(life=life))
    duel.fight(OX)
    assert (duel.winner, duel.life[1]) == (winner, max(0, life - 1700))
    assert (duel.ending, bool(duel.options)) == (
        ("", True) if winner is None else ("life points", False)
    )


def test_paying_the_last_life_points_loses():
    duel = Staged(Seat(attack=["Gear Golem the Moving Fortress"], life=800))
    duel.activate("Gear Golem the Moving Fortress")
    assert (duel.winner, duel.ending) == (1, "life points")


def test_an_empty_deck_loses_only_when_a_card_must_be_drawn():
    duel = Staged(theirs=Seat(deck=[OX]))
    duel.end_turn(2)
    assert (duel.names("deck")[1], duel.winner) == ([], None)
    duel.end_turn()
    assert (duel.winner, duel.ending) == (0, "deck-out")


def test_the_step_limit_ends_a_duel_as_a_draw():
    duel = env(max_steps=3)
    duel.reset(seed=0)
    for _ in range(3):
        assert not any(duel.truncations.values())
        duel.step(0)
    _, reward, terminated, truncated, info = duel.last()
    assert (reward, terminated, truncated, info) == (0, False, True, {"ending": "step limit"})
    assert not any(duel.rewards.values())
