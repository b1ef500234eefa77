import pytest

from coachbox.envs.duel import Kind
from coachbox.envs.duel.rules.state import TurnPhase
from support.staged_duel import Seat, Staged

OX, ELF, IMP, DRAGON = "Battle Ox", "Mystical Elf", "Feral Imp", "Blue-Eyes White Dragon"
OFFERING = "Ultimate Offering"


@pytest.mark.parametrize(
    ("position", "target", "life", "lost"),
    [
        ("attack", IMP, (8000, 7600), ([], [IMP])),
        ("attack", DRAGON, (6700, 8000), ([OX], [])),
        ("attack", "Ansatsu", (8000, 8000), ([OX], ["Ansatsu"])),
        ("defence", IMP, (8000, 8000), ([], [IMP])),
        ("defence", ELF, (7700, 8000), ([], [])),
        ("defence", "Frostosaurus", (8000, 8000), ([], [])),
        ("set", IMP, (8000, 8000), ([], [IMP])),
        ("set", ELF, (7700, 8000), ([], [])),
    ],
)
def test_damage_calculation_against_1700_attack(position, target, life, lost):
    duel = Staged(Seat(attack=[OX]), Seat(**{position: [target]}))
    duel.fight(OX, target)
    assert (duel.life, duel.names("graveyard")) == (life, lost)


def test_two_monsters_with_no_attack_do_not_destroy_each_other():
    duel = Staged(Seat(attack=["Hane-Hane"]), Seat(attack=["Trap Master"]))
    for monster in duel.table.monsters:
        monster.flags.attack_gain = -600
    duel.fight("Hane-Hane", "Trap Master")
    assert (duel.life, duel.names("graveyard")) == ((8000, 8000), ([], []))


def test_a_direct_attack_needs_an_empty_field_and_deals_the_whole_attack():
    duel = Staged(Seat(attack=[OX, DRAGON]), Seat(set=[IMP]))
    duel.do(Kind.BATTLE_PHASE)
    assert not duel.offered(Kind.DIRECT_ATTACK)
    duel.fight(OX, IMP)
    duel.fight(DRAGON)
    assert duel.life == (8000, 5000)


def test_each_monster_in_attack_position_attacks_once_even_a_new_one():
    duel = Staged(Seat(hand=[IMP], attack=[OX], defence=[ELF], set=[DRAGON]))
    duel.do(Kind.SUMMON, IMP)
    duel.do(Kind.BATTLE_PHASE)
    assert duel.offered(Kind.DIRECT_ATTACK) == [OX, IMP]
    duel.fight(OX)
    assert duel.offered(Kind.DIRECT_ATTACK) == [IMP]


def test_an_attacked_monster_turns_face_up_in_time_to_gain_from_the_field():
    duel = Staged(Seat(attack=[OX]), Seat(set=[ELF], active=["Yami"]))
    assert duel.strength(ELF) == (800, 2000)
    duel.fight(OX, ELF)
    assert (duel.card(ELF).face_up, duel.card(ELF).defending) == (True, True)
    assert duel.life == (7500, 8000)


def test_the_history_names_an_attacked_monster_only_once_it_is_face_up():
    duel = Staged(Seat(attack=[OX]), Seat(set=[ELF]))
    duel.fight(OX, ELF)
    assert duel.seen_by(0)[-3:-1] == [
        f"attacked a face-down monster with {OX}",
        f"had {ELF} flipped",
    ]


def test_a_flip_effect_comes_after_damage_and_before_the_loser_leaves():
    duel = Staged(Seat(attack=["Ancient Gear Golem", OX]), Seat(set=["Man-Eater Bug"]))
    duel.fight("Ancient Gear Golem", "Man-Eater Bug")
    assert duel.chain == duel.names("monsters")[1] == ["Man-Eater Bug"]
    assert duel.life == (8000, 5600)


def test_a_face_up_flip_monster_has_no_effect_when_attacked():
    duel = Staged(Seat(attack=[OX]), Seat(defence=["Man-Eater Bug"]))
    duel.fight(OX, "Man-Eater Bug")
    assert duel.names("monsters") == ([OX], [])


def test_the_damage_step_admits_only_changes_of_strength_and_only_before_calculation():
    duel = Staged(Seat(attack=[OX]), Seat(set=[ELF, "Waboku", "Castle Walls"]))
    duel.declare(OX, ELF)
    windows = []
    while duel.offered(Kind.PASS):
        windows.append((duel.table.phase, duel.card(ELF).face_up, duel.offered(Kind.ACTIVATE)))
        duel.choose(Kind.PASS)
    assert windows == [
        (TurnPhase.BATTLE_STEP, False, ["Waboku", "Castle Walls"]),
        (TurnPhase.DAMAGE_STEP, False, ["Castle Walls"]),
        (TurnPhase.BEFORE_CALCULATION, True, ["Castle Walls"]),
    ]


def interrupted(*, my_traps=(), their_traps=()):
    """A direct attack, in answer to which the opponent summons a monster."""
    duel = Staged(
        Seat(attack=[OX], set=my_traps), Seat(hand=[IMP], active=[OFFERING], set=their_traps)
    )
    duel.declare(OX)
    duel.activate(OFFERING)
    duel.choose(Kind.SUMMON, IMP)
    return duel


def test_a_new_monster_replays_the_attack():
    duel = interrupted()
    assert [option.kind for option in duel.options] == [Kind.ATTACK, Kind.PASS]
    duel.do(Kind.ATTACK, OX, IMP)
    assert duel.life == (8000, 7100)


def test_an_attack_given_up_at_a_replay_is_spent():
    duel = interrupted()
    duel.choose(Kind.PASS)
    assert [option.kind for option in duel.options] == [Kind.MAIN_PHASE_2, Kind.END_TURN]
    assert duel.life == (8000, 7500)


def test_a_replayed_attack_is_not_declared_again():
    duel = interrupted(their_traps=["Mirror Force"])
    duel.choose(Kind.ATTACK, OX, IMP)
    assert not duel.comes_up(Kind.ACTIVATE, "Mirror Force")


def test_a_monster_that_came_and_went_replays_the_attack_too():
    duel = interrupted(my_traps=["Trap Hole"])
    duel.choose(Kind.ACTIVATE, "Trap Hole")
    assert [option.kind for option in duel.options] == [Kind.DIRECT_ATTACK, Kind.PASS]


def test_losing_its_target_replays_the_attack():
    duel = Staged(Seat(attack=[OX, ELF, ELF], set=["Two-Pronged Attack"]), Seat(attack=[DRAGON]))
    duel.declare(OX, DRAGON)
    duel.activate("Two-Pronged Attack")
    duel.choose(Kind.DESTROY, ELF)
    duel.choose(Kind.DESTROY, ELF)
    assert duel.life == (8000, 8000)
    duel.do(Kind.DIRECT_ATTACK, OX)
    assert duel.life == (8000, 6300)


def test_a_trap_that_moves_no_monster_replays_nothing():
    duel = Staged(Seat(attack=[OX]), Seat(set=["Just Desserts"]))
    duel.declare(OX)
    duel.choose(Kind.ACTIVATE, "Just Desserts")
    assert duel.life == (7500, 6300)
