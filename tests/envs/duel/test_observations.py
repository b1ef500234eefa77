from contextlib import contextmanager
from random import Random

import numpy as np
import pytest

from coachbox.configs.schemas.envs.duel import Duel
from coachbox.envs.duel import Engine, Kind, Zone
from coachbox.envs.duel.cards.decks import BUILTIN_DECKS
from coachbox.envs.duel.cards.pool import BY_NAME, BY_PASSCODE, POOL
from coachbox.envs.duel.features import CARD_COLUMNS, OPTION_COLUMNS
from coachbox.envs.duel.greedy.player import greedy_scores
from coachbox.envs.duel.host import DuelHost
from coachbox.envs.duel.observations import GLOBAL_COLUMNS, PILES, Observer

pytestmark = pytest.mark.slow

ONWARD = (Kind.PASS, Kind.END_TURN)


def moments(seed):
    """The host at each step of a random duel."""
    host, chance = DuelHost(Duel()), Random(seed)
    host.reset(seed)
    while not host.ending():
        yield host
        host.step(np.array([chance.randrange(len(host.page))]))


def sight(engine, player):
    """All that reaches a player: the observation, the options in words, and greedy's scores."""
    asked = engine.decision if engine.decision and engine.decision.player == player else None
    seen = Observer(64, 32).observe(engine.table, player, asked, asked.options if asked else ())
    words = (engine.labels(), greedy_scores(engine.table, asked)) if asked else None
    return {key: array.tobytes() for key, array in seen.items()}, words


@contextmanager
def other_secrets(table, viewer, chance):
    """Make every card that the viewer can't know another card, and shuffle their own deck."""
    own, other = table.sides[viewer], table.sides[1 - viewer]
    cards = other.hand + other.deck[: len(other.deck) - other.peeked]
    cards += [card for card in other.monsters + other.back_row if not card.seen_by(viewer)]
    before = [card.facts for card in cards], list(own.deck), list(table.history), dict(other.copies)
    for card in cards:
        kin = card.facts.category == "monster"
        on_field = card.zone not in (Zone.HAND, Zone.DECK)
        card.facts = chance.choice(
            [one for one in POOL if not on_field or (one.category == "monster") == kin]
        )
    for zone in (Zone.HAND, Zone.DECK):
        numbers = [card.facts.number for card in other.piles[zone]]
        other.copies[zone] = bytearray(map(numbers.count, range(len(POOL) + 1)))
    chance.shuffle(own.deck)
    table.history[:] = [
        one._replace(card=chance.choice(POOL)) if one.hidden_from == viewer else one
        for one in table.history
    ]
    yield
    facts, own.deck[:], table.history[:], other.copies = before
    for card, one in zip(cards, facts, strict=True):
        card.facts = one


@pytest.mark.parametrize("seed", range(9))
def test_changing_the_hidden_cards_changes_nothing_that_a_player_is_shown(seed):
    chance, noticed = Random(seed), 0
    for host in moments(seed):
        engine, viewer = host.engine, chance.randrange(2)
        before, rivals = (sight(engine, viewer), host.tabletop(viewer)), host.observe(1 - viewer)
        with other_secrets(engine.table, viewer, chance):
            assert (sight(engine, viewer), host.tabletop(viewer)) == before
            theirs = Observer(24, 16).observe(engine.table, 1 - viewer, None, ())
            noticed += not np.array_equal(theirs["piles"][0, :2], rivals["piles"][0, :2])
    assert noticed > len(engine.answers) / 2, "the cards' owner should see the change"


def with_other_unseen_cards(deck, history, viewer, chance):
    """The deck, where each card that never showed is another that can be set in the same way."""
    shown = {facts for one in history for facts in (one.card_for(viewer), one.other)}

    def setting(facts):
        return facts.category == "monster", facts.tributes, facts.subtype == "field"

    def stand_in(facts):
        return chance.choice([one for one in POOL if setting(one) == setting(facts)])

    cards = [BY_PASSCODE[passcode] for passcode in deck]
    return [(facts if facts in shown else stand_in(facts)).passcode for facts in cards]


@pytest.mark.parametrize("viewer", [0, 1])
def test_a_duel_against_other_hidden_cards_looks_the_same_from_the_first_move(viewer):
    """The rival may be asked at other times, as their traps differ. That must not show either."""
    compared = 0
    for seed in range(50):
        chance = Random(seed)
        decks = [chance.sample(deck.passcodes, 40) for deck in BUILTIN_DECKS.values()]
        decks = chance.sample(decks, 2)
        engine, sights, moves = Engine(*decks), [], {}
        while engine.decision and engine.table.turn < 9:
            option, table = chance.choice(engine.options), engine.table
            if engine.decision.player == viewer:
                sights.append((sight(engine, viewer), option))
            else:
                moves.setdefault((len(table.history), table.phase), []).append(option)
            engine.play(option)

        rival = 1 - viewer
        decks[rival] = with_other_unseen_cards(decks[rival], table.history, viewer, chance)
        engine = Engine(*decks)
        while sights and (option := same_move(engine, viewer, sights, moves)):
            compared += engine.decision.player == viewer
            engine.play(option)
    assert compared > 500


def same_move(engine, viewer, sights, moves):
    """What was played at this moment of the first duel, or None if the rival can't do so now."""
    if engine.decision.player == viewer:
        seen, option = sights.pop(0)
        assert sight(engine, viewer) == seen
        return option
    then = moves.get((len(engine.table.history), engine.table.phase), [])
    if all(one.kind in ONWARD for one in then):
        return next((one for one in engine.options if one.kind in ONWARD), None)
    if len(then) > 1:
        return None  # Which of the windows this is can't be told.
    [wanted] = then
    alike = [
        one
        for one in engine.options
        if (one.kind, one.place, one.target) == (wanted.kind, wanted.place, wanted.target)
    ]
    return alike[0] if len(alike) == 1 else None


def test_observations_stay_in_their_space_and_show_a_row_for_each_option():
    for seed in range(9):
        for host in moments(seed):
            seen = {key: array[0] for key, array in host.observe(host.seat()).items()}
            assert seen in host.spec.observation_space
            assert (seen["options"].any(axis=1) == host.legal_actions()[0]).all()


def test_the_columns_hold_what_their_names_say():
    deck = [BY_NAME[name].passcode for name in ["Battle Ox"] + ["Blue-Eyes White Dragon"] * 39]
    engine = Engine(deck, deck)
    for kind in (Kind.SUMMON, Kind.SUMMON, Kind.BATTLE_PHASE):  # The first turn ends by itself.
        engine.play(next(one for one in engine.options if one.kind is kind))
    seen = Observer(24, 16).observe(engine.table, 1, engine.decision, engine.options)

    def used(columns, row):
        return {name: value for name, value in zip(columns, row.tolist(), strict=True) if value}

    ox = BY_NAME["Battle Ox"].number
    theirs = used(CARD_COLUMNS, seen["cards"][0, 1])
    assert theirs.items() >= {"number": ox, "theirs": 1, "attack": 34, "defence": 20}.items()
    attack = used(OPTION_COLUMNS, seen["options"][0, 0])
    assert attack.keys() >= {"kind_attack", "destroys", "is_destroyed", "target_attack"}
    assert "damage_dealt" not in attack
    state = used(GLOBAL_COLUMNS, seen["state"][0])
    expected = {"own_life": 80, "own_hand": 5, "their_hand": 4, "turn": 2, "battle_step": 1}
    assert state.items() >= expected.items()
    hand = seen["piles"][0, PILES.index("own_hand")]
    assert hand[BY_NAME["Blue-Eyes White Dragon"].number] == hand.sum() == 5
