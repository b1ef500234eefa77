import pytest

from coachbox.envs.duel import Kind
from coachbox.envs.duel.rules.state import TurnPhase
from support.staged_duel import FILLER, Seat, Staged

OX, ELF, DRAGON = "Battle Ox", "Mystical Elf", "Blue-Eyes White Dragon"
GOLEM, FORTRESS = "Ancient Gear Golem", "Gear Golem the Moving Fortress"
PUPPETEER, WORM, WALL = "Mysterious Puppeteer", "The Wicked Worm Beast", "Wall of Illusion"


def test_ancient_gear_golem_pierces_a_defender():
    duel = Staged(Seat(attack=[GOLEM]), Seat(set=[ELF]))
    duel.fight(GOLEM, ELF)
    assert duel.life == (8000, 7000)


def test_ancient_gear_golem_bars_opposing_traps_only_while_it_attacks():
    duel = Staged(Seat(attack=[GOLEM, OX]), Seat(set=["Mirror Force", "Castle Walls"]))
    duel.declare(GOLEM)
    assert duel.life == (8000, 5000)
    duel.declare(OX)
    assert duel.offered(Kind.ACTIVATE) == ["Mirror Force", "Castle Walls"]


def test_ancient_gear_golem_allows_its_own_traps_and_the_effect_of_a_face_up_one():
    duel = Staged(
        Seat(attack=[GOLEM], set=["Reinforcements"]), Seat(hand=[ELF], active=["Ultimate Offering"])
    )
    duel.declare(GOLEM)
    assert duel.comes_up(Kind.ACTIVATE, "Reinforcements")
    assert duel.comes_up(Kind.ACTIVATE, "Ultimate Offering")


def test_ancient_gear_golem_cannot_be_special_summoned():
    duel = Staged(Seat(hand=["Monster Reborn"], graveyard=[GOLEM, OX, ELF]))
    duel.activate("Monster Reborn")
    assert duel.offered(Kind.SPECIAL_SUMMON) == [OX, ELF]


def test_gear_golem_the_moving_fortress_pays_800_to_attack_directly_for_one_turn():
    duel = Staged(Seat(attack=[FORTRESS]), Seat(attack=[OX]))
    duel.activate(FORTRESS)
    assert not duel.offered(Kind.ACTIVATE)
    duel.fight(FORTRESS)
    assert duel.life == (7200, 7200)
    duel.end_turn(2)
    duel.do(Kind.BATTLE_PHASE)
    assert not duel.offered(Kind.DIRECT_ATTACK)


def test_gear_golem_the_moving_fortress_needs_main_phase_1_and_the_life_to_pay():
    assert not Staged(Seat(attack=[FORTRESS], life=799)).offered(Kind.ACTIVATE)
    assert not Staged(Seat(set=[FORTRESS])).offered(Kind.ACTIVATE)
    duel = Staged(Seat(attack=[FORTRESS]))
    duel.do(Kind.BATTLE_PHASE)
    assert not duel.offered(Kind.ACTIVATE)
    duel.do(Kind.MAIN_PHASE_2)
    assert not duel.offered(Kind.ACTIVATE)


def test_lord_of_d_keeps_face_up_dragons_of_both_players_from_being_targeted():
    duel = Staged(
        Seat(attack=["Luster Dragon"], set=["Man-Eater Bug"]),
        Seat(attack=["Lord of D.", DRAGON], set=["Koumori Dragon"]),
    )
    duel.do(Kind.FLIP_SUMMON, "Man-Eater Bug")
    assert duel.offered(Kind.DESTROY) == ["Man-Eater Bug", "Lord of D.", "Koumori Dragon"]


def test_lord_of_d_protects_once_it_is_flipped():
    duel = Staged(Seat(hand=["Change of Heart"], set=["Lord of D."]), Seat(attack=[DRAGON]))
    assert duel.offered(Kind.ACTIVATE) == ["Change of Heart"]
    duel.do(Kind.FLIP_SUMMON, "Lord of D.")
    assert not duel.offered(Kind.ACTIVATE)


def test_lord_of_d_does_not_reach_into_a_graveyard():
    duel = Staged(Seat(hand=["Monster Reborn"]), Seat(attack=["Lord of D."], graveyard=[DRAGON]))
    assert duel.offered(Kind.ACTIVATE) == ["Monster Reborn"]


def test_lord_of_d_does_nothing_face_down_or_against_what_does_not_target():
    duel = Staged(Seat(hand=["Change of Heart"]), Seat(attack=[DRAGON], set=["Lord of D."]))
    duel.activate("Change of Heart")
    assert DRAGON in duel.offered(Kind.TAKE)
    duel = Staged(Seat(hand=["Hammer Shot"]), Seat(attack=["Lord of D.", DRAGON]))
    duel.activate("Hammer Shot")
    assert duel.names("monsters") == ([], ["Lord of D."])


def test_mysterious_puppeteer_gains_500_at_either_players_normal_or_flip_summon():
    duel = Staged(Seat(hand=[OX], attack=[PUPPETEER], set=[ELF]), Seat(hand=["Uraby"]))
    duel.do(Kind.SUMMON, OX)
    duel.do(Kind.FLIP_SUMMON, ELF)
    duel.end_turn()
    duel.do(Kind.SUMMON, "Uraby")
    assert duel.life == (9500, 8000)


def test_mysterious_puppeteer_ignores_its_own_summon_a_set_and_a_special_summon():
    duel = Staged(Seat(hand=[OX, "Monster Reborn"], set=[PUPPETEER], graveyard=[ELF]))
    duel.do(Kind.FLIP_SUMMON, PUPPETEER)
    duel.do(Kind.SET_MONSTER, OX)
    duel.activate("Monster Reborn")
    duel.do(Kind.TO_ATTACK_POSITION, ELF)
    assert duel.life == (8000, 8000)


def test_the_wicked_worm_beast_returns_only_if_face_up_in_its_controllers_end_phase():
    duel = Staged(Seat(attack=[WORM], set=[WORM]), Seat(attack=[WORM]))
    duel.end_turn()
    assert duel.names("monsters") == ([WORM], [WORM])
    assert duel.names("hand")[0] == [FILLER, WORM]


@pytest.mark.parametrize(("first", "left"), [(Kind.GIVE_BACK, [WORM]), (Kind.ACTIVATE, [])])
def test_the_wicked_worm_beast_when_borrowed_returns_unless_it_is_given_back_first(first, left):
    duel = Staged(Seat(hand=["Change of Heart"]), Seat(attack=[WORM]))
    duel.activate("Change of Heart")
    duel.end_turn()
    duel.do(first, WORM)
    assert duel.names("monsters") == ([], left)
    assert (WORM in duel.names("hand")[1]) == (not left)


def test_the_wicked_worm_beast_returns_even_if_it_arrives_in_the_end_phase():
    duel = Staged(Seat(hand=["Last Will", "Dark Hole"], attack=[OX], deck=[WORM]))
    duel.activate("Last Will")
    duel.activate("Dark Hole")
    duel.choose(Kind.END_TURN)
    assert duel.table.phase is TurnPhase.END
    duel.activate("Last Will")
    duel.do(Kind.TO_ATTACK_POSITION, WORM)
    assert duel.names("hand")[0] == [WORM]


@pytest.mark.parametrize(
    ("target", "lost"), [("Mirror Force", True), ("Dragon Capture Jar", True), ("Fissure", False)]
)
def test_trap_master_reveals_its_target_and_destroys_it_if_it_is_a_trap(target, lost):
    duel = Staged(
        Seat(set=["Trap Master"]),
        Seat(set=["Mirror Force", "Fissure"], active=["Dragon Capture Jar", "Yami"]),
    )
    duel.do(Kind.FLIP_SUMMON, "Trap Master")
    assert duel.offered(Kind.DESTROY) == ["Mirror Force", "Fissure", "Dragon Capture Jar"]
    duel.do(Kind.DESTROY, target)
    assert duel.names("graveyard")[1] == [target] * lost
    assert duel.card("Fissure").seen_by(0) == (target == "Fissure")
    assert not duel.card("Fissure").face_up


@pytest.mark.parametrize(("attacker", "lost"), [(OX, []), (DRAGON, [WALL])])
def test_wall_of_illusion_returns_its_attacker_after_damage_even_if_it_lost(attacker, lost):
    duel = Staged(Seat(attack=[attacker]), Seat(set=[WALL]))
    duel.fight(attacker, WALL)
    assert duel.names("hand")[0] == [FILLER, attacker]
    assert duel.names("graveyard") == ([], lost)
    assert duel.life[0] == (8000 if lost else 7850)


def test_wall_of_illusion_returns_neither_a_destroyed_attacker_nor_what_it_attacks():
    duel = Staged(Seat(attack=[ELF]), Seat(attack=[WALL]))
    duel.fight(ELF, WALL)
    assert duel.names("graveyard") == ([ELF], [])
    duel = Staged(Seat(attack=[WALL]), Seat(defence=[ELF]))
    duel.fight(WALL, ELF)
    assert duel.names("monsters") == ([WALL], [ELF])


def test_hane_hane_returns_any_one_monster_to_its_owners_hand():
    duel = Staged(Seat(hand=["Change of Heart"], set=["Hane-Hane"]), Seat(attack=[OX]))
    duel.activate("Change of Heart")
    duel.do(Kind.FLIP_SUMMON, "Hane-Hane")
    assert duel.offered(Kind.RETURN_TO_HAND) == ["Hane-Hane", OX]
    duel.do(Kind.RETURN_TO_HAND, OX)
    assert duel.names("hand") == ([], [OX])
    assert [facts.name for facts in duel.table.sides[1].shown] == [OX]


def test_hane_hane_cannot_save_itself_once_destroyed_by_battle():
    duel = Staged(Seat(attack=[OX]), Seat(set=["Hane-Hane"]))
    duel.fight(OX, "Hane-Hane")
    assert duel.names("hand") == ([FILLER, OX], [])
    assert duel.names("graveyard") == ([], ["Hane-Hane"])


def test_man_eater_bug_destroys_a_monster_of_its_controllers_choice():
    duel = Staged(Seat(attack=[OX, DRAGON]), Seat(set=["Man-Eater Bug"]))
    duel.fight(OX, "Man-Eater Bug")
    assert (duel.decision.player, duel.offered(Kind.DESTROY)) == (1, [OX, DRAGON])
    duel.do(Kind.DESTROY, DRAGON)
    assert duel.names("graveyard") == ([DRAGON], ["Man-Eater Bug"])


def test_man_eater_bug_must_destroy_itself_if_it_is_alone():
    duel = Staged(Seat(set=["Man-Eater Bug"]))
    duel.do(Kind.FLIP_SUMMON, "Man-Eater Bug")
    assert duel.names("graveyard") == (["Man-Eater Bug"], [])


def test_the_stern_mystic_shows_both_players_every_set_card_and_flips_none():
    duel = Staged(
        Seat(set=["The Stern Mystic", "Fissure"]), Seat(set=["Man-Eater Bug", "Mirror Force"])
    )
    duel.do(Kind.FLIP_SUMMON, "The Stern Mystic")
    for card in map(duel.card, ["Fissure", "Man-Eater Bug", "Mirror Force"]):
        assert (card.seen_by(0), card.seen_by(1), card.face_up) == (True, True, False)
    assert not duel.chain
