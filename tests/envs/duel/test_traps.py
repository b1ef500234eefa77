import pytest

from coachbox.envs.duel import Kind
from coachbox.envs.duel.rules.state import TurnPhase
from support.staged_duel import Seat, Staged

OX, ELF, IMP, DRAGON = "Battle Ox", "Mystical Elf", "Feral Imp", "Blue-Eyes White Dragon"
JAR, OFFERING = "Dragon Capture Jar", "Ultimate Offering"


def test_dragon_capture_jar_stops_an_attack_and_holds_all_dragons_until_it_leaves():
    duel = Staged(
        Seat(hand=["Remove Trap"], attack=[DRAGON, "Koumori Dragon", OX]),
        Seat(attack=["Luster Dragon"], set=[JAR]),
    )
    duel.declare(DRAGON, "Luster Dragon")
    duel.activate(JAR)
    assert [card.defending for card in duel.table.monsters] == [True, True, False, True]
    duel.do(Kind.MAIN_PHASE_2)
    assert not duel.offered(Kind.TO_ATTACK_POSITION)
    duel.activate("Remove Trap")
    assert duel.offered(Kind.TO_ATTACK_POSITION) == ["Koumori Dragon"]


def test_dragon_capture_jar_turns_a_dragon_that_is_summoned_later():
    duel = Staged(Seat(hand=["Luster Dragon"], set=["Koumori Dragon"]), Seat(active=[JAR]))
    duel.do(Kind.SUMMON, "Luster Dragon")
    duel.do(Kind.FLIP_SUMMON, "Koumori Dragon")
    assert [(card.face_up, card.defending) for card in duel.table.monsters] == [(True, True)] * 2


def test_dragon_capture_jar_turns_a_dragon_that_last_will_summons_outside_a_chain():
    duel = Staged(
        Seat(hand=["Last Will", "Dark Hole"], attack=[OX], deck=["Koumori Dragon"]),
        Seat(active=[JAR]),
    )
    for card in ("Last Will", "Dark Hole", "Last Will"):
        duel.activate(card)
    duel.do(Kind.TO_ATTACK_POSITION)
    assert duel.card("Koumori Dragon").defending


def test_ultimate_offering_sells_extra_summons_for_500_each():
    duel = Staged(Seat(hand=[OX, ELF, IMP], set=[OFFERING]))
    duel.activate(OFFERING)
    assert duel.life == (8000, 8000)
    for kind, monster in ((Kind.SUMMON, OX), (Kind.SET_MONSTER, ELF)):
        duel.activate(OFFERING)
        duel.do(kind, monster)
    duel.do(Kind.SUMMON, IMP)
    assert duel.names("monsters")[0] == [OX, ELF, IMP]
    assert duel.life == (7000, 8000)
    assert not duel.offered(Kind.ACTIVATE)


def test_ultimate_offering_serves_its_own_main_phases_and_the_opposing_battle_phase():
    duel, moments = Staged(Seat(hand=[OX], active=[OFFERING])), set()
    while duel.table.turn < 5:
        if duel.offered(Kind.ACTIVATE):
            moments.add((duel.table.turn_player, duel.table.phase))
        onward = (Kind.PASS, Kind.BATTLE_PHASE, Kind.MAIN_PHASE_2, Kind.END_TURN)
        duel.choose(next(filter(duel.offered, onward)))
    assert moments == {
        *((0, phase) for phase in (TurnPhase.MAIN_1, TurnPhase.MAIN_2)),
        *(
            (1, phase)
            for phase in (TurnPhase.START_STEP, TurnPhase.BATTLE_STEP, TurnPhase.END_STEP)
        ),
    }


def wait_for(duel, phase):
    while duel.table.phase is not phase:
        duel.choose(Kind.PASS)


def test_castle_walls_gives_500_defence_for_the_turn_even_in_the_damage_step():
    duel = Staged(Seat(attack=[OX]), Seat(set=[IMP, "Castle Walls"]))
    duel.declare(OX, IMP)
    wait_for(duel, TurnPhase.BEFORE_CALCULATION)
    duel.activate("Castle Walls")
    duel.do(Kind.STRENGTHEN, IMP)
    assert (duel.life, duel.strength(IMP)) == ((7800, 8000), (1300, 1900))
    duel.end_turn()
    assert duel.strength(IMP) == (1300, 1400)


def test_reinforcements_gives_500_attack_for_the_turn_even_in_the_damage_step():
    duel = Staged(Seat(attack=[OX], set=[ELF]), Seat(attack=[IMP], set=["Reinforcements"]))
    duel.declare(OX, IMP)
    wait_for(duel, TurnPhase.BEFORE_CALCULATION)
    duel.activate("Reinforcements")
    assert duel.offered(Kind.STRENGTHEN) == [OX, IMP]
    duel.do(Kind.STRENGTHEN, IMP)
    assert (duel.life, duel.strength(IMP)) == ((7900, 8000), (1800, 1400))
    duel.end_turn()
    assert duel.strength(IMP) == (1300, 1400)


def test_dimensional_prison_banishes_the_attacker():
    duel = Staged(Seat(attack=[OX, IMP]), Seat(set=["Dimensional Prison"]))
    duel.declare(OX)
    duel.activate("Dimensional Prison")
    assert (duel.names("banished"), duel.names("monsters")) == (([OX], []), ([IMP], []))
    assert duel.life == (8000, 8000)


def test_dimensional_prison_targets_and_misses_a_monster_whose_attack_has_stopped():
    duel = Staged(Seat(attack=[DRAGON, "Lord of D."]), Seat(set=["Dimensional Prison"]))
    duel.declare(DRAGON)
    assert not duel.comes_up(Kind.ACTIVATE)
    duel = Staged(Seat(attack=[DRAGON], set=[JAR]), Seat(set=["Dimensional Prison"]))
    duel.declare(DRAGON)
    duel.choose(Kind.ACTIVATE, "Dimensional Prison")
    duel.activate(JAR)
    assert duel.names("monsters")[0] == [DRAGON]


def test_just_desserts_deals_500_for_each_opposing_monster_when_it_resolves():
    duel = Staged(
        Seat(attack=[OX], set=["Just Desserts"]),
        Seat(attack=[ELF, IMP], set=["Uraby", "Hane-Hane", "Two-Pronged Attack"]),
    )
    duel.choose(Kind.ACTIVATE, "Just Desserts")
    duel.activate("Two-Pronged Attack")
    duel.do(Kind.DESTROY, ELF)
    duel.do(Kind.DESTROY, "Uraby")
    assert duel.life == (8000, 7000)
    assert not Staged(Seat(attack=[OX], set=["Just Desserts"])).offered(Kind.ACTIVATE)


def test_mirror_force_destroys_the_opposing_monsters_in_attack_position():
    duel = Staged(
        Seat(attack=[DRAGON, "Lord of D."], defence=[ELF], set=[IMP]),
        Seat(attack=[OX], set=["Mirror Force"]),
    )
    duel.declare(DRAGON, OX)
    duel.activate("Mirror Force")
    assert duel.names("monsters") == ([ELF, IMP], [OX])


def test_mirror_force_answers_only_the_declaration_of_an_opposing_attack():
    duel = Staged(Seat(attack=[OX], set=["Mirror Force"]))
    duel.declare(OX)
    assert not duel.comes_up(Kind.ACTIVATE)
    duel = Staged(Seat(attack=[OX], set=["Waboku"]), Seat(set=["Mirror Force"]))
    duel.declare(OX)
    duel.choose(Kind.ACTIVATE, "Waboku")
    assert duel.offered(Kind.ACTIVATE) == ["Mirror Force"]
    duel.choose(Kind.PASS)
    assert not duel.comes_up(Kind.ACTIVATE)


def test_reverse_trap_swaps_gains_and_losses_earlier_or_later_for_the_turn():
    duel = Staged(Seat(hand=["Invigoration"], attack=[OX], set=["Reverse Trap"], active=["Sogen"]))
    duel.activate("Reverse Trap")
    assert duel.strength(OX) == (1500, 800)
    duel.activate("Invigoration")
    assert duel.strength(OX) == (1100, 1000)
    duel.end_turn()
    assert duel.strength(OX) == (2300, 1000)


@pytest.mark.parametrize("kind", [Kind.SUMMON, Kind.FLIP_SUMMON])
def test_trap_hole_destroys_a_normal_or_flip_summoned_monster_of_1000_attack(kind):
    duel = Staged(Seat(hand=["Ryu-Kishin"], set=["Ryu-Kishin"]), Seat(set=["Trap Hole"]))
    duel.choose(kind, "Ryu-Kishin")
    duel.activate("Trap Hole")
    assert duel.names("graveyard") == (["Ryu-Kishin"], ["Trap Hole"])


@pytest.mark.parametrize(("active", "falls"), [([], False), (["Yami"], True)])
def test_trap_hole_goes_by_current_attack(active, falls):
    duel = Staged(Seat(hand=[ELF], active=active), Seat(set=["Trap Hole"]))
    duel.choose(Kind.SUMMON, ELF)
    assert duel.comes_up(Kind.ACTIVATE) == falls


def test_trap_hole_spares_a_monster_whose_attack_has_sunk_in_response():
    duel = Staged(Seat(hand=[ELF], set=["Reverse Trap"], active=["Yami"]), Seat(set=["Trap Hole"]))
    duel.choose(Kind.SUMMON, ELF)
    duel.choose(Kind.ACTIVATE, "Trap Hole")
    duel.activate("Reverse Trap")
    assert duel.names("monsters")[0] == [ELF]


def test_trap_hole_ignores_a_set_a_special_summon_and_its_own_side():
    duel = Staged(Seat(hand=[OX, "Monster Reborn"], graveyard=[DRAGON]), Seat(set=["Trap Hole"]))
    duel.choose(Kind.SET_MONSTER, OX)
    assert not duel.comes_up(Kind.ACTIVATE, "Trap Hole")
    duel.activate("Monster Reborn")
    duel.choose(Kind.TO_ATTACK_POSITION, DRAGON)
    assert not duel.comes_up(Kind.ACTIVATE, "Trap Hole")
    duel = Staged(Seat(hand=[OX], set=["Trap Hole"]))
    duel.choose(Kind.SUMMON, OX)
    assert not duel.comes_up(Kind.ACTIVATE, "Trap Hole")


def test_two_pronged_attack_destroys_two_of_its_own_monsters_and_one_opposing():
    duel = Staged(Seat(attack=[OX], set=[ELF, "Two-Pronged Attack"]), Seat(attack=[IMP, DRAGON]))
    duel.activate("Two-Pronged Attack")
    duel.do(Kind.DESTROY, DRAGON)
    assert duel.names("monsters") == ([], [IMP])
    lonely = Staged(Seat(attack=[OX], set=["Two-Pronged Attack"]), Seat(attack=[IMP, DRAGON]))
    assert not lonely.offered(Kind.ACTIVATE)


def test_two_pronged_attack_destroys_nothing_once_a_target_has_left():
    duel = Staged(
        Seat(attack=[OX]), Seat(attack=[ELF, IMP], set=["Two-Pronged Attack", "Dimensional Prison"])
    )
    duel.declare(OX, ELF)
    duel.choose(Kind.ACTIVATE, "Two-Pronged Attack")
    duel.activate("Dimensional Prison")
    assert duel.names("monsters") == ([], [ELF, IMP])


def test_waboku_spares_its_user_and_their_monsters_from_battle_for_the_turn():
    duel = Staged(Seat(attack=[DRAGON, OX, ELF]), Seat(attack=["Uraby"], set=["Waboku"]))
    duel.declare(DRAGON, "Uraby")
    duel.activate("Waboku")
    duel.fight(OX, "Uraby")
    duel.fight(ELF, "Uraby")
    assert (duel.life, duel.names("monsters")) == ((7300, 8000), ([DRAGON, OX], ["Uraby"]))
    duel.end_turn(2)
    duel.fight(OX, "Uraby")
    assert (duel.life, duel.names("monsters")[1]) == ((7300, 7800), [])


def test_waboku_spares_an_attacker_too():
    duel = Staged(Seat(attack=[OX], set=["Waboku"]), Seat(attack=[DRAGON]))
    duel.activate("Waboku")
    duel.fight(OX, DRAGON)
    assert (duel.life, duel.names("monsters")) == ((8000, 8000), ([OX], [DRAGON]))


def test_waboku_does_not_stop_effects():
    duel = Staged(Seat(hand=["Ookazi", "Fissure"]), Seat(attack=[OX], set=["Waboku"]))
    duel.choose(Kind.ACTIVATE, "Ookazi")
    duel.activate("Waboku")
    duel.activate("Fissure")
    assert (duel.life, duel.names("monsters")) == ((8000, 7200), ([], []))
