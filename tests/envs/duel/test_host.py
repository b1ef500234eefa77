from random import Random

import numpy as np
import pytest

from coachbox.configs.schemas.envs.duel import Duel
from coachbox.envs.duel.cards.decks import BUILTIN_DECKS
from coachbox.envs.duel.host import DuelHost, lead
from coachbox.trainers.policies.players import as_played


def started(seed=0, **settings):
    host = DuelHost(Duel(**settings))
    host.reset(seed)
    return host


def take(host, action):
    return host.step(np.array([action]))


def play_out(host, chance):
    while not host.ending():
        mover, step = host.seat(), take(host, chance.randrange(len(host.page)))
    return mover, step


@pytest.mark.slow
@pytest.mark.parametrize("max_options", [2, 3, 5])
def test_every_option_is_reached_through_the_pages_however_small_they_are(max_options):
    host, chance, paged = started(max_options=max_options), Random(0), 0
    while not host.ending():
        choices = host.tabletop(None).choices
        assert len(choices) == len(host.engine.options)
        index = chance.randrange(len(choices))
        paged += len(choices[index].actions) > 1
        for action in choices[index].actions:
            assert host.legal_actions()[0, action]
            take(host, action)
        assert host.engine.answers[-1] == index
    assert paged > 10


@pytest.mark.slow
def test_the_winner_gets_1_and_the_loser_minus_1_whoever_moved_last():
    last_movers = set()
    for seed in range(20):
        host = started(seed)
        mover, step = play_out(host, Random(seed))
        winner = host.engine.winner
        assert (step.terminated, step.truncated) == (True, False)
        assert (step.rewards[winner], step.rewards[1 - winner]) == (1, -1)
        assert step.reward == step.rewards[mover]
        last_movers.add(mover == winner)
    assert last_movers == {True, False}


def test_the_step_limit_ends_a_duel_with_no_winner():
    host = started(max_steps=7)
    _, step = play_out(host, Random(0))
    assert (step.terminated, step.truncated, list(step.rewards)) == (False, True, [0, 0])
    assert (host.ending().reason, len(host.engine.answers)) == ("step limit", 7)
    with pytest.raises(ValueError, match="over"):
        take(host, 0)


def test_an_illegal_action_is_refused_and_changes_nothing():
    host = started()
    for action in (-1, len(host.page)):
        with pytest.raises(ValueError, match="not legal"):
            take(host, action)
    assert not host.engine.answers


def test_a_seed_fixes_the_deal_and_all_pairs_of_decks_are_dealt():
    assert started(3).tabletop(None) == started(3).tabletop(None) != started(4).tabletop(None)
    halves = (started(seed).tabletop(None).halves for seed in range(80))
    assert len({(first.deck_name, second.deck_name) for first, second in halves}) == 9


def test_without_shuffling_each_deck_is_drawn_as_it_is_listed():
    first, second = list(BUILTIN_DECKS.values())[:2]
    sides = started(deck1=first.name, deck2=second.name, shuffle=False).engine.table.sides
    for side, deck in zip(sides, (first, second), strict=True):
        assert tuple(card.facts.passcode for card in side.hand[:5]) == deck.passcodes[:5]


@pytest.mark.parametrize("max_steps", [2000, 60])
def test_shaped_rewards_come_early_and_add_up_to_the_result(max_steps):
    host, chance, paid = started(reward_shaping=1, max_steps=max_steps), Random(0), []
    while not host.ending():
        scored = take(host, chance.randrange(len(host.page))).rewards
        assert host.ending() or not scored.any()
        paid.append(host.shaped_rewards())
    result = {0: [1, -1], 1: [-1, 1], None: [0, 0]}[host.engine.winner]
    assert np.sum(paid, axis=0).tolist() == scored.tolist() == result
    assert np.any(paid[:-1])


def idle_questions_and_endings(training, **settings):
    host, idle, endings = DuelHost(Duel(**settings)), 0, set()
    if training:
        host.begin_training()
    for seed in range(6):
        host.reset(seed)
        paid = 0
        while not host.ending():
            idle += host.engine.is_idle()
            step = take(host, host.action_scores()[0].argmax())
            paid += host.shaped_rewards()[0]
        assert paid == step.rewards[0] == (1 if host.engine.winner == 0 else -1)
        assert host.engine.ending != "resignation" or paid * lead(host.engine.table) > 0.5
        endings.add(host.ending().reason)
    return idle, endings


def test_turning_a_page_is_never_answered_by_an_automatic_pass():
    host, chance = DuelHost(Duel(auto_pass=0.5, max_options=2)), Random(0)
    host.begin_training()
    host.reset(0)
    while not host.ending():
        action, answered = chance.randrange(2), len(host.engine.answers)
        turns_the_page = host.page[action] is None
        take(host, action)
        assert (len(host.engine.answers) == answered) == turns_the_page


def test_only_training_passes_without_asking_and_resigns():
    shortcuts = {"auto_pass": 1, "resign_at": 0.5, "reward_shaping": 1}
    idle, endings = idle_questions_and_endings(True, **shortcuts)
    assert idle == 0
    assert "resignation" in endings
    idle, endings = idle_questions_and_endings(False, **shortcuts)
    assert (idle, endings) == idle_questions_and_endings(True, reward_shaping=1)
    assert idle > 0
    assert "resignation" not in endings


def greedy_duels(count, *, training, **settings):
    """The decks and the ending of each."""
    host = DuelHost(Duel(**settings))
    if training:
        host.begin_training()
    for seed in range(count):
        host.reset(seed)
        while not host.ending():
            take(host, host.action_scores()[0].argmax())
        yield {deck.name for deck in host.decks}, host.ending().reason


def test_about_one_duel_in_ten_is_played_out():
    endings = [ending for _, ending in greedy_duels(150, training=True, resign_at=0.01)]
    assert 7 <= len(endings) - endings.count("resignation") <= 25


@pytest.mark.slow
@pytest.mark.parametrize(
    ("training", "other", "least", "most"),
    [(True, "old-school", 5, 25), (True, "kaiba", 35, 65), (False, "old-school", 35, 65)],
)
def test_only_training_seldom_deals_decks_that_decide_the_duel(training, other, least, most):
    duels = greedy_duels(100, training=training, deck=["yugi", other], even_decks=True)
    assert least <= sum(len(decks) == 2 for decks, _ in duels) <= most


def test_settings_that_only_training_reads_leave_the_game_as_it_is_played():
    trained = Duel(reward_shaping=1, auto_pass=0.5, resign_at=0.5, even_decks=True)
    assert as_played(trained) == as_played(Duel()) != as_played(Duel(max_steps=7))
