import pytest

from coachbox.envs.duel import Kind
from coachbox.envs.duel.rules.state import TurnPhase
from support.staged_duel import Seat, Staged

OX, ELF, IMP, DRAGON = "Battle Ox", "Mystical Elf", "Feral Imp", "Blue-Eyes White Dragon"
SKULL = "Summoned Skull"


@pytest.mark.parametrize(("kind", "face_up"), [(Kind.SUMMON, True), (Kind.SET_MONSTER, False)])
def test_a_turn_allows_one_summon_in_attack_position_or_one_set_in_defence(kind, face_up):
    duel = Staged(Seat(hand=[OX, ELF, "Yami"]))
    duel.do(kind, OX)
    assert (duel.card(OX).face_up, duel.card(OX).defending) == (face_up, not face_up)
    duel.do(Kind.BATTLE_PHASE)
    duel.do(Kind.MAIN_PHASE_2)
    assert not duel.offered(Kind.SUMMON) + duel.offered(Kind.SET_MONSTER)
    duel.end_turn(2)
    assert ELF in duel.offered(kind)


@pytest.mark.parametrize("kind", [Kind.SUMMON, Kind.SET_MONSTER])
@pytest.mark.parametrize(
    ("monster", "cost"),
    [(OX, 0), ("Curse of Dragon", 1), (SKULL, 1), ("Dark Magician", 2), (DRAGON, 2)],
)
def test_levels_5_and_6_cost_one_tribute_and_higher_levels_two(kind, monster, cost):
    duel = Staged(Seat(hand=[monster], set=[ELF] * cost))
    duel.do(kind, monster)
    assert (duel.names("monsters")[0], duel.names("graveyard")[0]) == ([monster], [ELF] * cost)
    if cost:
        short = Staged(Seat(hand=[monster], set=[ELF] * (cost - 1)), Seat(attack=[IMP]))
        assert not short.offered(kind)


def test_the_player_picks_the_tributes():
    duel = Staged(Seat(hand=[DRAGON], attack=[OX, ELF, IMP]))
    duel.do(Kind.SUMMON, DRAGON)
    duel.do(Kind.TRIBUTE, IMP)
    assert duel.offered(Kind.TRIBUTE) == [OX, ELF]
    duel.do(Kind.TRIBUTE, OX)
    assert duel.names("monsters")[0] == [DRAGON, ELF]


def test_five_monsters_leave_room_only_for_a_tribute_summon():
    assert Staged(Seat(hand=[OX, SKULL], attack=[ELF] * 4)).offered(Kind.SUMMON) == [OX, SKULL]
    assert Staged(Seat(hand=[OX, SKULL], attack=[ELF] * 5)).offered(Kind.SUMMON) == [SKULL]


def test_a_special_summon_is_face_up_in_either_position_and_spares_the_normal_summon():
    duel = Staged(Seat(hand=[OX, "Monster Reborn"], graveyard=[DRAGON]))
    duel.activate("Monster Reborn")
    assert [one.kind for one in duel.options] == [Kind.TO_ATTACK_POSITION, Kind.TO_DEFENCE_POSITION]
    duel.do(Kind.TO_DEFENCE_POSITION)
    assert (duel.card(DRAGON).face_up, duel.card(DRAGON).defending) == (True, True)
    assert duel.offered(Kind.SUMMON) == [OX]
    assert not duel.offered(Kind.TO_ATTACK_POSITION)


def test_a_flip_summon_waits_for_a_later_turn_and_spares_the_normal_summon():
    duel = Staged(Seat(hand=[OX, ELF]))
    duel.do(Kind.SET_MONSTER, OX)
    assert not duel.offered(Kind.FLIP_SUMMON)
    duel.end_turn(2)
    duel.do(Kind.FLIP_SUMMON, OX)
    assert (duel.card(OX).face_up, duel.card(OX).defending) == (True, False)
    assert ELF in duel.offered(Kind.SUMMON)
    assert not duel.offered(Kind.TO_DEFENCE_POSITION)


def test_a_position_changes_once_a_turn():
    duel = Staged(Seat(attack=[OX], defence=[ELF]))
    duel.do(Kind.TO_DEFENCE_POSITION, OX)
    duel.do(Kind.TO_ATTACK_POSITION, ELF)
    assert (duel.card(OX).defending, duel.card(ELF).defending) == (True, False)
    assert not duel.offered(Kind.TO_ATTACK_POSITION) + duel.offered(Kind.TO_DEFENCE_POSITION)
    duel.end_turn(2)
    assert duel.offered(Kind.TO_ATTACK_POSITION) == [OX]


def test_a_position_changes_only_in_a_main_phase_and_not_after_arriving_or_attacking():
    duel = Staged(Seat(hand=[IMP], attack=[OX, ELF]))
    duel.do(Kind.SUMMON, IMP)
    duel.fight(OX)
    assert duel.table.phase is TurnPhase.BATTLE_STEP
    assert not duel.offered(Kind.TO_DEFENCE_POSITION)
    duel.do(Kind.MAIN_PHASE_2)
    assert duel.offered(Kind.TO_DEFENCE_POSITION) == [ELF]


def test_a_monster_that_comes_back_has_forgotten_its_gains():
    duel = Staged(Seat(hand=["Dark Hole", "Monster Reborn"], attack=[OX], set=["Reinforcements"]))
    for card in ("Reinforcements", "Dark Hole", "Monster Reborn"):
        duel.activate(card)
    duel.do(Kind.TO_ATTACK_POSITION)
    assert duel.strength(OX) == (1700, 1000)
