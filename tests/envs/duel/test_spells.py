from types import SimpleNamespace

import pytest

from coachbox.envs.duel import Kind
from coachbox.envs.duel.rules.state import TurnPhase
from support.staged_duel import FILLER, Seat, Staged

OX, ELF, IMP, DRAGON = "Battle Ox", "Mystical Elf", "Feral Imp", "Blue-Eyes White Dragon"
SKULL, SWORDS = "Summoned Skull", "Swords of Revealing Light"
FLUTE, SPY = "The Flute of Summoning Dragon", "The Inexperienced Spy"


def equipped(spell, wearer):
    """The monsters that it fits, and the wearer's ATK and DEF."""
    duel = Staged(
        Seat(hand=[spell], attack=[OX, ELF, IMP], set=["Dark Magician", "Hane-Hane"]),
        Seat(attack=["Uraby", "Rogue Doll", SKULL], set=["Witty Phantom"]),
    )
    duel.activate(spell)
    fits = duel.offered(Kind.STRENGTHEN)
    duel.do(Kind.STRENGTHEN, wearer)
    return fits, duel.strength(wearer)


def test_book_of_secret_arts_gives_a_spellcaster_300_of_each():
    assert equipped("Book of Secret Arts", ELF) == ([ELF, "Rogue Doll"], (1100, 2300))


def test_dark_energy_gives_a_fiend_300_of_each():
    assert equipped("Dark Energy", IMP) == ([IMP, SKULL], (1600, 1700))


def test_invigoration_gives_an_earth_monster_400_attack_for_200_defence():
    assert equipped("Invigoration", OX) == ([OX, "Uraby"], (2100, 800))


def test_sword_of_dark_destruction_gives_a_dark_monster_400_attack_for_200_defence():
    assert equipped("Sword of Dark Destruction", SKULL) == ([IMP, SKULL], (2900, 1000))


def test_sogen_gives_200_to_the_warriors_and_beast_warriors_of_both_sides():
    duel = Staged(Seat(hand=["Sogen"], attack=[OX, "Silver Fang"]), Seat(attack=["Kojikocy"]))
    duel.activate("Sogen")
    strengths = list(map(duel.strength, [OX, "Kojikocy", "Silver Fang"]))
    assert strengths == [(1900, 1200), (1700, 1400), (1200, 800)]


def test_yami_gives_200_to_fiends_and_spellcasters_and_takes_200_from_fairies():
    duel = Staged(Seat(hand=["Yami"], attack=[IMP, OX]), Seat(attack=[ELF, "Gyakutenno Megami"]))
    duel.activate("Yami")
    strengths = list(map(duel.strength, [IMP, ELF, "Gyakutenno Megami", OX]))
    assert strengths == [(1500, 1600), (1000, 2200), (1600, 1800), (1700, 1000)]


def test_ancient_telescope_shows_only_its_user_the_top_five_and_keeps_their_order():
    top = [OX, ELF, IMP, SKULL, DRAGON]
    duel = Staged(Seat(hand=["Ancient Telescope"]), Seat(deck=[*top, "Uraby"]))
    duel.activate("Ancient Telescope")
    assert duel.seen_by(0)[-6:] == ["activated Ancient Telescope", *(f"saw {one}" for one in top)]
    assert duel.seen_by(1)[-5:] == ["saw a card"] * 5
    assert duel.names("deck")[1][::-1] == [*top, "Uraby"]


def test_ancient_telescope_keeps_a_card_known_from_its_draw_until_it_is_played():
    duel = Staged(Seat(hand=["Ancient Telescope"]), Seat(deck=[OX, ELF]))
    duel.activate("Ancient Telescope")
    duel.end_turn()
    assert [facts.name for facts in duel.table.sides[1].shown] == [OX]
    duel.do(Kind.SUMMON, OX)
    assert not duel.table.sides[1].shown


def test_card_destruction_replaces_each_hand_with_as_many_cards():
    duel = Staged(Seat(hand=[OX, "Card Destruction"]), Seat(hand=[ELF, IMP]))
    duel.activate("Card Destruction")
    assert duel.names("hand") == ([FILLER], [FILLER] * 2)
    assert duel.names("graveyard") == ([OX, "Card Destruction"], [ELF, IMP])


def test_card_destruction_needs_some_card_to_discard():
    assert not Staged(Seat(hand=["Card Destruction"])).offered(Kind.ACTIVATE)
    assert Staged(Seat(hand=[OX, "Card Destruction"])).offered(Kind.ACTIVATE)


def test_card_destruction_can_deck_out_the_opponent_but_not_its_user():
    duel = Staged(Seat(hand=["Card Destruction"]), Seat(hand=[ELF, IMP], deck=[OX]))
    duel.activate("Card Destruction")
    assert (duel.winner, duel.ending) == (0, "deck-out")
    assert not Staged(Seat(hand=[ELF, IMP, "Card Destruction"], deck=[OX])).offered(Kind.ACTIVATE)


def test_change_of_heart_lends_a_monster_until_the_end_phase():
    duel = Staged(Seat(hand=["Change of Heart"]), Seat(set=[OX]))
    duel.activate("Change of Heart")
    duel.do(Kind.FLIP_SUMMON, OX)
    duel.fight(OX)
    assert duel.life == (8000, 6300)
    duel.end_turn()
    assert duel.names("monsters") == ([], [OX])


def test_change_of_heart_lets_a_trap_use_the_monster_in_the_end_phase():
    duel = Staged(
        Seat(hand=["Change of Heart"], attack=[ELF], set=["Two-Pronged Attack"]),
        Seat(attack=[OX, IMP]),
    )
    duel.activate("Change of Heart")
    duel.do(Kind.TAKE, OX)
    duel.end_turn()
    assert duel.table.phase is TurnPhase.END
    duel.activate("Two-Pronged Attack")
    assert duel.names("monsters") == ([], [])


def test_change_of_heart_loses_a_monster_that_has_no_zone_to_return_to():
    duel = Staged(
        Seat(hand=["Change of Heart"]),
        Seat(hand=[IMP], attack=[OX, ELF, ELF, ELF, ELF], active=["Ultimate Offering"]),
    )
    duel.activate("Change of Heart")
    duel.do(Kind.TAKE, OX)
    duel.choose(Kind.BATTLE_PHASE)
    duel.activate("Ultimate Offering")
    duel.do(Kind.SET_MONSTER, IMP)
    duel.end_turn()
    assert duel.names("graveyard") == (["Change of Heart"], [OX])


def test_change_of_heart_gives_back_in_time_for_the_owners_traps():
    duel = Staged(
        Seat(hand=["Change of Heart"], attack=[ELF]),
        Seat(attack=[OX, IMP], set=["Two-Pronged Attack"]),
    )
    duel.activate("Change of Heart")
    duel.do(Kind.TAKE, OX)
    duel.choose(Kind.END_TURN)
    assert (duel.table.phase, duel.offered(Kind.ACTIVATE)) == (
        TurnPhase.END,
        ["Two-Pronged Attack"],
    )


def test_change_of_heart_needs_a_free_zone():
    duel = Staged(Seat(hand=["Change of Heart"], attack=[ELF] * 5), Seat(attack=[OX]))
    assert not duel.offered(Kind.ACTIVATE)


def test_change_of_heart_gives_a_tribute_that_goes_to_its_owners_graveyard():
    duel = Staged(Seat(hand=["Change of Heart", SKULL]), Seat(attack=[OX]))
    duel.activate("Change of Heart")
    duel.do(Kind.SUMMON, SKULL)
    duel.end_turn()
    assert duel.names("monsters") == ([SKULL], [])
    assert duel.names("graveyard") == (["Change of Heart"], [OX])


def test_dark_hole_destroys_every_monster_and_sets_off_no_flip_effect():
    duel = Staged(Seat(hand=["Dark Hole"] * 2, attack=[OX]), Seat(set=["Trap Master", "Waboku"]))
    duel.activate("Dark Hole")
    assert duel.names("graveyard") == ([OX, "Dark Hole"], ["Trap Master"])
    assert not duel.offered(Kind.ACTIVATE)


@pytest.mark.parametrize(
    ("target", "lost"), [("Fissure", True), ("Yami", True), ("Mirror Force", False)]
)
def test_de_spell_reveals_its_target_and_destroys_it_if_it_is_a_spell(target, lost):
    duel = Staged(
        Seat(hand=["De-Spell"]),
        Seat(set=["Mirror Force", "Fissure"], active=["Dragon Capture Jar", "Yami"]),
    )
    duel.activate("De-Spell")
    assert duel.offered(Kind.DESTROY) == ["Mirror Force", "Fissure", "Yami"]
    duel.do(Kind.DESTROY, target)
    assert duel.names("graveyard")[1] == [target] * lost
    assert duel.card("Mirror Force").seen_by(0) == (target == "Mirror Force")


def test_de_spell_cannot_target_itself():
    assert not Staged(Seat(set=["De-Spell"])).offered(Kind.ACTIVATE)


def test_dian_keto_the_cure_master_gains_1000_even_beyond_8000():
    duel = Staged(Seat(hand=["Dian Keto the Cure Master"]))
    duel.activate("Dian Keto the Cure Master")
    assert duel.life == (9000, 8000)


def test_double_summon_allows_two_summons_for_one_turn_and_does_not_stack():
    duel = Staged(Seat(hand=[OX, ELF, IMP, "Uraby", "Double Summon", "Double Summon"]))
    duel.do(Kind.SUMMON, OX)
    duel.activate("Double Summon")
    duel.do(Kind.SET_MONSTER, ELF)
    assert not duel.offered(Kind.SUMMON) + duel.offered(Kind.ACTIVATE)
    duel.end_turn(2)
    duel.do(Kind.SUMMON, IMP)
    assert not duel.offered(Kind.SUMMON)


def test_fissure_destroys_the_face_up_opposing_monster_with_the_least_current_attack():
    duel = Staged(
        Seat(hand=["Fissure"], attack=[ELF], active=["Yami"]),
        Seat(attack=[IMP], defence=["Celtic Guardian"], set=["Hane-Hane"]),
    )
    duel.activate("Fissure")
    assert duel.names("graveyard")[1] == ["Celtic Guardian"]


def test_fissure_lets_its_user_break_a_tie_and_needs_a_face_up_monster():
    duel = Staged(Seat(hand=["Fissure"]), Seat(attack=["Uraby", OX, "Kojikocy"]))
    duel.activate("Fissure")
    assert (duel.decision.player, duel.offered(Kind.DESTROY)) == (0, ["Uraby", "Kojikocy"])
    assert not Staged(Seat(hand=["Fissure"]), Seat(set=[OX])).offered(Kind.ACTIVATE)


def test_hammer_shot_destroys_the_strongest_in_attack_position_even_its_users():
    duel = Staged(Seat(hand=["Hammer Shot"], attack=[OX]), Seat(attack=[IMP], defence=[DRAGON]))
    duel.activate("Hammer Shot")
    assert duel.names("monsters") == ([], [IMP, DRAGON])


def test_hammer_shot_lets_its_user_break_a_tie():
    duel = Staged(Seat(hand=["Hammer Shot"], attack=["Uraby"]), Seat(attack=["Kojikocy", IMP]))
    duel.activate("Hammer Shot")
    assert (duel.decision.player, duel.offered(Kind.DESTROY)) == (0, ["Uraby", "Kojikocy"])


def test_last_will_summons_once_from_the_deck_after_a_monster_is_lost():
    duel = Staged(Seat(hand=["Last Will", SKULL], attack=[IMP], deck=[OX, "Uraby", ELF, "Yami"]))
    duel.activate("Last Will")
    assert not duel.offered(Kind.ACTIVATE)
    duel.do(Kind.SUMMON, SKULL)
    duel.activate("Last Will")
    assert sorted(duel.offered(Kind.SPECIAL_SUMMON)) == [ELF, "Uraby"]
    duel.do(Kind.SPECIAL_SUMMON, "Uraby")
    duel.do(Kind.TO_ATTACK_POSITION)
    assert duel.names("monsters")[0] == [SKULL, "Uraby"]
    assert not duel.offered(Kind.ACTIVATE)


def test_last_will_counts_a_monster_lost_earlier_and_then_shuffles_the_deck():
    duel = Staged(Seat(hand=["Dark Hole", "Last Will"], attack=[IMP], deck=[OX, ELF, SKULL]))
    duel.table.shuffler = SimpleNamespace(shuffle=list.reverse)
    duel.activate("Dark Hole")
    duel.choose(Kind.ACTIVATE, "Last Will")
    duel.activate("Last Will")
    duel.do(Kind.TO_DEFENCE_POSITION, ELF)
    assert duel.names("monsters")[0] == [ELF]
    assert duel.names("deck")[0][::-1] == [SKULL, OX]


def test_last_will_cannot_summon_in_response_to_anything():
    duel = Staged(
        Seat(hand=["Last Will", SKULL, "Ookazi"], attack=[IMP], set=["Waboku"], deck=[ELF])
    )
    duel.activate("Last Will")
    for kind, card in (
        (Kind.SUMMON, SKULL),
        (Kind.ACTIVATE, "Ookazi"),
        (Kind.BATTLE_PHASE, None),
        (Kind.DIRECT_ATTACK, SKULL),
    ):
        duel.choose(kind, card)
        assert ("Last Will" in duel.offered(Kind.ACTIVATE)) == (kind is Kind.BATTLE_PHASE)


def test_last_will_needs_a_free_zone_and_waits_out_the_damage_step():
    for others in (3, 4):
        duel = Staged(Seat(hand=["Last Will", SKULL], attack=[IMP] * (1 + others), deck=[ELF]))
        duel.activate("Last Will")
        duel.do(Kind.SUMMON, SKULL)
        duel.do(Kind.TRIBUTE)
        assert duel.offered(Kind.ACTIVATE) == ["Last Will"] * (others == 3)
        duel.declare(SKULL)
        assert duel.life == (8000, 5500)


def test_last_will_ignores_a_borrowed_monster_and_lapses_with_the_turn():
    duel = Staged(
        Seat(hand=["Last Will", "Change of Heart", SKULL, "Dark Hole"], deck=[OX, ELF]),
        Seat(attack=[IMP]),
    )
    duel.activate("Last Will")
    duel.activate("Change of Heart")
    duel.do(Kind.SUMMON, SKULL)
    assert "Last Will" not in duel.offered(Kind.ACTIVATE)
    duel.end_turn(2)
    duel.activate("Dark Hole")
    assert not duel.offered(Kind.ACTIVATE)


def test_monster_reborn_summons_from_either_graveyard_for_good():
    duel = Staged(Seat(hand=["Monster Reborn"], graveyard=[OX, "Yami"]), Seat(graveyard=[DRAGON]))
    duel.activate("Monster Reborn")
    assert duel.offered(Kind.SPECIAL_SUMMON) == [OX, DRAGON]
    duel.do(Kind.SPECIAL_SUMMON, DRAGON)
    duel.do(Kind.TO_ATTACK_POSITION)
    duel.end_turn()
    assert duel.names("monsters") == ([DRAGON], [])


def test_monster_reborn_needs_a_free_zone():
    duel = Staged(Seat(hand=["Monster Reborn"], attack=[ELF] * 5, graveyard=[OX]))
    assert not duel.offered(Kind.ACTIVATE)


def test_ookazi_deals_800():
    duel = Staged(Seat(hand=["Ookazi"]))
    duel.activate("Ookazi")
    assert duel.life == (8000, 7200)


def test_remove_trap_destroys_only_a_face_up_trap():
    duel = Staged(
        Seat(hand=["Remove Trap"] * 2),
        Seat(set=["Mirror Force"], active=["Dragon Capture Jar", "Yami"]),
    )
    duel.activate("Remove Trap")
    assert duel.names("graveyard")[1] == ["Dragon Capture Jar"]
    assert not duel.offered(Kind.ACTIVATE)


@pytest.mark.parametrize(("summoned", "own_lost"), [(SKULL, []), (DRAGON, [ELF])])
def test_soul_exchange_makes_its_target_a_tribute_that_must_be_used(summoned, own_lost):
    duel = Staged(Seat(hand=["Soul Exchange", summoned, "Yami"], attack=[ELF]), Seat(attack=[OX]))
    duel.activate("Soul Exchange")
    assert duel.names("monsters") == ([ELF], [OX])
    duel.do(Kind.SUMMON, summoned)
    assert duel.names("graveyard") == (["Soul Exchange", *own_lost], [OX])


def test_soul_exchange_costs_the_battle_phase_and_lapses_with_the_turn():
    duel = Staged(Seat(hand=["Soul Exchange", "Soul Exchange", SKULL]), Seat(attack=[OX]))
    duel.activate("Soul Exchange")
    assert not duel.comes_up(Kind.BATTLE_PHASE)
    duel.end_turn(2)
    assert not duel.offered(Kind.SUMMON)
    duel.do(Kind.BATTLE_PHASE)
    duel.do(Kind.MAIN_PHASE_2)
    assert not duel.offered(Kind.ACTIVATE)


def test_swords_of_revealing_light_flips_opposing_monsters_with_their_effects():
    duel = Staged(Seat(hand=[SWORDS], set=[ELF]), Seat(set=["Man-Eater Bug"]))
    duel.activate(SWORDS)
    bug = duel.card("Man-Eater Bug")
    assert (bug.face_up, bug.defending, duel.card(ELF).face_up) == (True, True, False)
    assert duel.chain == ["Man-Eater Bug"]


def test_swords_of_revealing_light_is_not_activated_again_while_it_stays():
    duel = Staged(Seat(hand=[SWORDS]))
    duel.activate(SWORDS)
    assert not duel.offered(Kind.ACTIVATE)


def test_swords_of_revealing_light_bars_only_the_opponents_attacks_for_three_turns():
    duel = Staged(Seat(hand=[SWORDS], attack=[ELF]), Seat(attack=[OX]))
    duel.activate(SWORDS)
    could_attack, stayed = [], []
    for _ in range(8):
        duel.do(Kind.BATTLE_PHASE)
        could_attack.append(duel.offered(Kind.ATTACK))
        stayed.append(duel.names("back_row")[0] == [SWORDS])
        duel.end_turn()
    assert could_attack == [[ELF], []] * 3 + [[ELF], [OX]]
    assert stayed == [True] * 6 + [False] * 2


@pytest.mark.parametrize("count", [1, 2])
def test_the_flute_of_summoning_dragon_summons_one_or_two_dragons(count):
    duel = Staged(Seat(hand=[DRAGON, DRAGON, DRAGON, OX, FLUTE]), Seat(attack=["Lord of D."]))
    duel.activate(FLUTE)
    assert duel.offered(Kind.SPECIAL_SUMMON) == [DRAGON] * 3
    for _ in range(count):
        duel.choose(Kind.SPECIAL_SUMMON)
        duel.choose(Kind.TO_ATTACK_POSITION)
    assert duel.offered(Kind.SPECIAL_SUMMON) == ([DRAGON] * 2 if count == 1 else [])
    duel.settle()
    assert duel.names("monsters")[0] == [DRAGON] * count


def test_the_flute_of_summoning_dragon_is_not_served_by_another_monster_or_a_full_field():
    for field in ([OX], ["Lord of D.", OX, OX, OX, ELF]):
        assert not Staged(Seat(hand=[DRAGON, FLUTE], attack=field)).offered(Kind.ACTIVATE)


def test_the_flute_of_summoning_dragon_needs_the_lord_when_activated_and_when_it_resolves():
    assert not Staged(Seat(hand=[DRAGON, FLUTE], set=["Lord of D."])).offered(Kind.ACTIVATE)
    duel = Staged(
        Seat(hand=[DRAGON, FLUTE], attack=["Lord of D."]),
        Seat(attack=[OX, ELF], set=["Two-Pronged Attack"]),
    )
    duel.choose(Kind.ACTIVATE, FLUTE)
    duel.activate("Two-Pronged Attack")
    assert duel.table.phase is TurnPhase.MAIN_1
    assert duel.names("graveyard")[0] == ["Lord of D.", FLUTE]
    assert duel.names("hand")[0] == [DRAGON]


def test_the_inexperienced_spy_shows_one_card_that_is_picked_unseen():
    duel = Staged(Seat(hand=[SPY]), Seat(hand=[OX, ELF]))
    duel.activate(SPY)
    assert [option.card for option in duel.options] == [None, None]
    duel.do(Kind.LOOK, ELF)
    assert duel.seen_by(0)[-2:] == [f"activated {SPY}", f"saw {ELF}"]
    assert duel.names("hand")[1] == [OX, ELF]
    assert [facts.name for facts in duel.table.sides[1].shown] == [ELF]
    assert not Staged(Seat(hand=[SPY])).offered(Kind.ACTIVATE)
