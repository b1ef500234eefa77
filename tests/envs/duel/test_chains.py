from coachbox.envs.duel import Kind
from coachbox.envs.duel.rules.state import TurnPhase
from support.staged_duel import Seat, Staged

OX, ELF, IMP, DRAGON = "Battle Ox", "Mystical Elf", "Feral Imp", "Blue-Eyes White Dragon"


def test_five_spells_and_traps_leave_room_only_for_a_field_spell():
    hand = ["Ookazi", "Mirror Force", "Yami"]
    assert Staged(Seat(hand=hand, set=["Trap Hole"] * 4)).offered(Kind.SET_SPELL_OR_TRAP) == hand
    duel = Staged(Seat(hand=hand, set=["Trap Hole"] * 5))
    assert duel.offered(Kind.SET_SPELL_OR_TRAP) == duel.offered(Kind.ACTIVATE) == ["Yami"]


def test_a_trap_must_have_been_set_in_an_earlier_turn():
    duel = Staged(Seat(hand=["Waboku"]))
    assert not duel.offered(Kind.ACTIVATE)
    duel.choose(Kind.SET_SPELL_OR_TRAP, "Waboku")
    assert not duel.offered(Kind.ACTIVATE)
    duel.choose(Kind.END_TURN)
    assert (duel.table.turn, duel.table.phase) == (4, TurnPhase.DRAW)
    assert (duel.decision.player, duel.offered(Kind.ACTIVATE)) == (0, ["Waboku"])


def test_a_set_spell_may_be_activated_at_once_and_then_goes_to_the_graveyard():
    duel = Staged(Seat(hand=["Ookazi"]))
    duel.do(Kind.SET_SPELL_OR_TRAP, "Ookazi")
    duel.activate("Ookazi")
    assert (duel.names("back_row"), duel.names("graveyard")) == (([], []), (["Ookazi"], []))


def test_spell_speed_1_never_responds_and_keeps_to_its_players_main_phases():
    duel = Staged(
        Seat(
            hand=["Ookazi"] * 2, attack=["Gear Golem the Moving Fortress"], set=["Yami", "Waboku"]
        ),
        Seat(hand=["Ookazi"], set=["Ookazi", "Reverse Trap"]),
    )
    duel.choose(Kind.ACTIVATE, "Ookazi")
    assert duel.offered(Kind.ACTIVATE) == ["Reverse Trap"]
    duel.choose(Kind.PASS)
    assert duel.offered(Kind.ACTIVATE) == ["Waboku"]
    duel.do(Kind.BATTLE_PHASE)
    assert duel.offered(Kind.ACTIVATE) == ["Waboku"]
    duel.do(Kind.MAIN_PHASE_2)
    assert sorted(duel.offered(Kind.ACTIVATE)) == ["Ookazi", "Waboku", "Yami"]


def test_the_turn_player_may_respond_first_and_then_the_other_than_the_last_links():
    duel = Staged(Seat(hand=[OX], set=["Waboku"] * 3), Seat(set=["Reverse Trap"] * 3))
    duel.choose(Kind.SUMMON, OX)
    asked = []
    for kind in (Kind.PASS, Kind.ACTIVATE, Kind.PASS, Kind.ACTIVATE, Kind.ACTIVATE, Kind.PASS):
        asked.append(duel.decision.player)
        duel.choose(kind)
    assert asked == [0, 1, 0, 1, 0, 1]
    assert duel.chain == ["Reverse Trap", "Reverse Trap", "Waboku"]
    duel.choose(Kind.PASS)
    assert (duel.chain, duel.decision.player) == ([], 0)


def test_a_chain_resolves_backward():
    duel = Staged(
        Seat(hand=["Ookazi"], attack=[OX], life=500), Seat(set=["Just Desserts"], life=800)
    )
    duel.choose(Kind.ACTIVATE, "Ookazi")
    duel.activate("Just Desserts")
    assert (duel.winner, duel.life) == (1, (0, 800))


def test_a_trap_that_is_chained_to_its_own_destruction_still_resolves():
    duel = Staged(Seat(set=["Trap Master"]), Seat(set=["Just Desserts"]))
    duel.choose(Kind.FLIP_SUMMON, "Trap Master")
    duel.activate("Just Desserts")
    assert (duel.life, duel.names("graveyard")) == ((7500, 8000), ([], ["Just Desserts"]))


def test_a_spent_card_keeps_its_zone_until_the_whole_chain_has_resolved():
    duel = Staged(Seat(hand=["Monster Reborn"], graveyard=[OX]), Seat(set=["Waboku"]))
    duel.choose(Kind.ACTIVATE, "Monster Reborn")
    duel.activate("Waboku")
    assert duel.names("back_row") == (["Monster Reborn"], ["Waboku"])
    duel.do(Kind.TO_ATTACK_POSITION)
    assert duel.names("back_row") == ([], [])


def test_effects_set_off_together_chain_with_the_turn_players_first():
    puppeteer = "Mysterious Puppeteer"
    duel = Staged(
        Seat(attack=[puppeteer], set=["The Stern Mystic"]),
        Seat(attack=[puppeteer], set=["Trap Hole"]),
    )
    duel.choose(Kind.FLIP_SUMMON, "The Stern Mystic")
    assert sorted(duel.offered(Kind.ACTIVATE)) == [puppeteer, "The Stern Mystic"]
    duel.choose(Kind.ACTIVATE, puppeteer)
    assert duel.chain == [puppeteer, "The Stern Mystic", puppeteer]
    assert [link.player for link in duel.table.chain] == [0, 0, 1]
    duel.activate("Trap Hole")
    assert duel.life == (8500, 8500)


def test_a_summon_in_the_middle_of_a_chain_cannot_be_responded_to():
    duel = Staged(Seat(hand=[OX, "Ookazi"], active=["Ultimate Offering"]), Seat(set=["Trap Hole"]))
    duel.choose(Kind.ACTIVATE, "Ookazi")
    duel.activate("Ultimate Offering")
    duel.choose(Kind.SUMMON, OX)
    assert not duel.comes_up(Kind.ACTIVATE, "Trap Hole")


def test_a_response_to_leaving_a_phase_keeps_the_turn_player_in_it():
    duel = Staged(Seat(attack=[OX]), Seat(set=["Just Desserts"]))
    duel.choose(Kind.END_TURN)
    duel.activate("Just Desserts")
    assert (duel.table.turn, duel.table.phase) == (3, TurnPhase.MAIN_1)


def test_an_equip_spell_stays_with_its_monster_and_leaves_with_it():
    duel = Staged(
        Seat(hand=["Dark Energy"], attack=[IMP]), Seat(hand=["Change of Heart", "Dark Hole"])
    )
    duel.activate("Dark Energy")
    duel.end_turn()
    duel.activate("Change of Heart")
    assert (duel.strength(IMP), duel.names("back_row")) == ((1600, 1700), (["Dark Energy"], []))
    duel.activate("Dark Hole")
    assert duel.names("graveyard")[0] == [IMP, "Dark Energy"]


def test_gains_add_up_reach_only_the_wearer_and_end_with_their_card():
    duel = Staged(
        Seat(hand=["Dark Energy", "De-Spell"], attack=[IMP, "Mystic Clown"], active=["Yami"])
    )
    duel.activate("Dark Energy")
    duel.do(Kind.STRENGTHEN, IMP)
    assert (duel.strength(IMP), duel.strength("Mystic Clown")) == ((1800, 1900), (1700, 1200))
    duel.activate("De-Spell")
    duel.do(Kind.DESTROY, "Dark Energy")
    assert duel.strength(IMP) == (1500, 1600)


def test_strength_never_falls_below_zero():
    duel = Staged(Seat(hand=["Invigoration"], attack=["Gene-Warped Warwolf"]))
    duel.activate("Invigoration")
    assert duel.strength("Gene-Warped Warwolf") == (2400, 0)


def test_an_equip_spell_whose_target_has_left_goes_to_the_graveyard():
    duel = Staged(
        Seat(hand=["Dark Energy"], attack=[IMP]), Seat(attack=[OX, ELF], set=["Two-Pronged Attack"])
    )
    duel.choose(Kind.ACTIVATE, "Dark Energy")
    duel.activate("Two-Pronged Attack")
    assert duel.names("graveyard")[0] == [IMP, "Dark Energy"]


def test_a_field_spell_replaces_only_its_own_players():
    duel = Staged(Seat(hand=["Sogen"], attack=[IMP], active=["Yami"]), Seat(active=["Yami"]))
    assert duel.strength(IMP) == (1700, 1800)
    duel.activate("Sogen")
    assert (duel.names("back_row"), duel.strength(IMP)) == ((["Sogen"], ["Yami"]), (1500, 1600))


def test_a_set_field_spell_does_nothing_until_it_is_activated():
    duel = Staged(Seat(hand=["Yami"], attack=[IMP]))
    duel.do(Kind.SET_SPELL_OR_TRAP, "Yami")
    assert duel.strength(IMP) == (1300, 1400)
    duel.activate("Yami")
    assert duel.strength(IMP) == (1500, 1600)


def test_a_continuous_trap_stays_face_up_and_is_not_activated_again():
    duel = Staged(Seat(attack=[DRAGON], set=["Dragon Capture Jar"]))
    duel.activate("Dragon Capture Jar")
    duel.end_turn(2)
    assert duel.card("Dragon Capture Jar").face_up
    assert not duel.offered(Kind.ACTIVATE)
