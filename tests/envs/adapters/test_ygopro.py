"""`YGOPro-v1`, on the stand-in in `ygo_agent/`, and on the real ygoenv if that can be imported."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import jax
import numpy as np
import pytest

from coachbox.configs import ConfigError, PPOConfig
from coachbox.configs.loading.layers import Layer
from coachbox.configs.loading.loader import resolve_env
from coachbox.envs import EnvError, YGOPro, create_host_env, create_vector_env
from coachbox.envs.adapters.ygopro.cards import in_checkout
from coachbox.envs.duel.cards.pool import BY_NAME, BY_PASSCODE, POOL
from coachbox.envs.duel.cards.ydk import DeckList, write_ydk, write_ydke
from coachbox.runlog import metrics_frame
from coachbox.trainers.policies import evaluate, load_policy, play_episodes
from coachbox.trainers.ppo.networks.agent import Agent

pytestmark = pytest.mark.slow

RANDOM = load_policy("random").create
OX, IMP, DICE = BY_NAME["Battle Ox"].passcode, BY_NAME["Feral Imp"].passcode, 74137509
ENDLESS, UNSHOWABLE, UNLISTED, UNKNOWN = 1, 2, 3, 4
EXAMPLE = Path(__file__).parents[3] / "examples" / "real_decks.yaml"
ROLLED = "after it activated Graceful Dice: Unknown message toss_dice"


def deck(name, *passcodes, size=40):
    """Copies of these cards, and Battle Ox for the rest."""
    return write_ydke(DeckList((*passcodes, *[OX] * (size - len(passcodes))), name=name))


OXEN, IMPS, GAMBLER = deck("Oxen"), deck("Imps", *[IMP] * 40), deck("Gambler", *[DICE] * 6)


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """ygo-agent's folder, with ygoenv installed from it."""
    root = tmp_path / "ygo-agent"
    shutil.copytree(Path(__file__).with_name("ygo_agent"), root)
    cards = [(code, f"Card {code}", 0) for code in (*range(1000, 1300), ENDLESS, UNSHOWABLE)]
    cards += [(DICE, "Graceful Dice", 0), *((c.passcode, c.name, c.attack) for c in POOL)]
    files = {
        "assets/locale/en/cards.cdb": "",
        "assets/deck/Oxen.ydk": "#created by an insider\r\n" + write_ydk(DeckList((OX,) * 40)),
        "assets/deck/Imps.ydk": write_ydk(DeckList((IMP,) * 40)).replace("\n", "\r\n"),
        "assets/deck/_tokens.ydk": write_ydk(DeckList((OX,))),
        "scripts/code_list.txt": "".join(f"{code} 1\n" for code, _, _ in cards),
        "scripts/script/constant.lua": "",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    with closing(sqlite3.connect(root / "assets/locale/en/cards.cdb")) as database, database:
        database.execute("create table cards (id integer primary key, name text, atk integer)")
        database.executemany("insert into cards values (?, ?, ?)", [*cards, (UNLISTED, "New", 0)])
        database.execute("create table datas as select id, atk from cards")
        database.execute("create table texts as select id, name, 'Its text.' as desc from cards")
    monkeypatch.syspath_prepend(root / "ygoenv")
    monkeypatch.setenv("PYTHONPATH", str(root / "ygoenv"))
    return root


@pytest.fixture(params=["stand-in", "real"])
def either(request):
    if request.param == "stand-in":
        request.getfixturevalue("stand_in")
    elif not find_spec("ygoenv"):
        pytest.skip("ygoenv is not installed")


@pytest.mark.skipif(bool(find_spec("ygoenv")), reason="ygoenv is installed")
def test_without_ygoenv_a_command_exits_with_2_and_points_to_the_duel(shell):
    assert "env_id: duel" in shell.run("eval", "random", "--env", "YGOPro-v1", expect=2).stderr
    (shell.folder / "ygo.yaml").write_text("{env_id: YGOPro-v1, total_timesteps: 1, device: cpu}")
    done = shell.run("train", "ygo.yaml", expect=2)
    assert "env_id: duel" in done.stdout + done.stderr


def test_a_network_sees_its_options_and_its_own_cards_but_not_the_opposing_hand(either):
    with closing(create_host_env(YGOPro(deck1=OXEN, deck2=IMPS))) as env:
        seen, passcodes = env.reset(0), (0, *env.spec.tables.passcodes)
        assert env.spec.observation_space.contains({key: one[0] for key, one in seen.items()})
        [legal], [options], [cards] = env.legal_actions(), seen["options"], seen["cards"]
        assert (options.any(axis=1) == legal).all()
        assert passcodes[options[0, 0]] == OX
        assert 1700 in options[0, 1:]
        assert {passcodes[number] for number in cards[:, 0]} == {0, OX}
        assert BY_PASSCODE[IMP].attack not in cards[:, 1:]
        with pytest.raises(ValueError, match="legal"):
            env.step(np.array([legal.sum()]))
        later = env.step(np.array([0])).observations
        for key in ("cards", "options", "history"):
            assert {passcodes[number] for number in later[key][0, :, 0]} <= {0, OX}


@pytest.mark.parametrize("stored", [False, True])
def test_a_network_that_was_stored_without_card_numbers_still_reads_none(stand_in, stored):
    values = {"env_id": "YGOPro-v1", "deck": [OXEN], "agent": {"shared_layers": [8]}}
    config = PPOConfig(**(PPOConfig.migrated(values) if stored else values))
    with closing(create_vector_env(config.env, 1, workers=0)) as envs:
        agent, sight = Agent(config.agent, envs.spec), envs.reset(0)
    params, cards = agent.init(jax.random.key(0)), sight.observations["cards"].copy()
    cards[..., 0] = 0
    blind = sight._replace(observations=sight.observations | {"cards": cards})
    with_numbers, without = (agent.predict(params, one)[0].values for one in (sight, blind))
    assert (with_numbers == without).all() == stored


def test_the_winner_is_paid_whoever_moved_last(either):
    ends = set()
    with closing(create_host_env(YGOPro(deck1=OXEN, deck2=IMPS, max_steps=7))) as env:
        for seed in range(24):
            chance, _ = np.random.default_rng(seed), env.reset(seed)
            while not env.ending():
                mover, lives = env.seat(), [half.life for half in env.tabletop(None).halves]
                step = env.step(chance.integers(env.legal_actions().sum(axis=-1)))
                assert step.terminated or not step.rewards.any()
            assert sorted(step.rewards) == [-1, 1]
            assert step.reward == step.rewards[mover]
            if abs(lives[0] - lives[1]) > 1700 or (lives == [8000, 8000]):
                assert step.rewards.argmax() == (lives[0] <= lives[1])
                ends.add(step.reward)
    assert ends == {-1, 1}


def test_a_seat_is_dealt_its_own_decks_and_no_others(either):
    config = YGOPro(deck1=[OXEN, IMPS], deck2=[GAMBLER, IMPS])
    with closing(create_host_env(config)) as env:
        tables = [env.tabletop(None) for seed in range(12) if env.reset(seed)]
    dealt = [{(t.halves[n].deck_name, t.halves[n].hand[0].name) for t in tables} for n in (0, 1)]
    assert dealt[0] == {("Oxen", "Battle Ox"), ("Imps", "Feral Imp")}
    assert {name for name, _ in dealt[1]} == {"Gambler", "Imps"}


def test_a_seed_repeats_its_duel_however_many_abort_beside_it(either):
    def played(at_once):
        config = YGOPro(deck=[OXEN, GAMBLER], max_steps=40)
        episodes = play_episodes(RANDOM, config, range(16), num_envs=at_once)
        return [(one.fault, one.result, np.ravel(one.actions).tolist()) for one in episodes]

    together = played(16)
    assert together == played(1)
    assert {(bool(fault), bool(result)) for fault, result, _ in together} == {
        (True, False),
        (False, True),
    }


def test_eval_counts_aborts_scores_none_and_names_the_deck_and_the_card(either, shell):
    flags = ("--env", "YGOPro-v1", "--set", f"deck1={GAMBLER}", "--set", f"deck2={OXEN}")
    flags += ("--set", "max_steps=12", "--episodes", 24)
    result = shell.lines("eval", "random", *flags, "--record", "kept")[-1]
    assert result["wins"] + result["losses"] == result["episodes"] == 24 - result["aborted"]
    assert result["draws"] == 0
    [(fault, count)] = result["aborts"].items()
    assert fault.startswith(f"Gambler against Oxen, {ROLLED}")
    assert count == result["aborted"] > 0
    done = shell.run("eval", "random", "random", *flags)
    assert f"aborted {count} episode" in done.stdout + done.stderr
    record = next(path for path in shell.folder.glob("kept/*.json") if "fault" in path.read_text())
    assert ROLLED in shell.run("replay", record, "--no-tui").stdout


def test_in_a_batch_an_abort_is_a_truncation_without_reward(either):
    chance, faults = np.random.default_rng(0), []
    with closing(create_vector_env(YGOPro(deck=GAMBLER), 4, workers=2)) as envs:
        sight = envs.reset(0)
        for _ in range(60):
            step = envs.step(chance.integers(sight.masks.sum(axis=-1)))
            assert sorted(step.aborts) == np.flatnonzero(step.truncated).tolist()
            assert not step.rewards[step.truncated].any()
            sight, faults = step.sight, [*faults, *step.aborts.values()]
        assert envs.take_info()["aborted"][0] == len(faults) > 1
    assert all(ROLLED in fault for fault in faults)


@pytest.mark.parametrize(
    ("card", "said"),
    [(ENDLESS, "activated Card 1: no answer in 1 s"), (UNSHOWABLE, "A against A: .*id: 1214")],
)
def test_a_hang_or_an_abort_while_dealing_is_an_abort_too(stand_in, card, said):
    config = YGOPro(deck=deck("A", *[card] * 40), env_kwargs={"timeout": 1})
    with pytest.raises(EnvError, match=f"(?s)No episode is left to score.*{said}"):
        evaluate(play_episodes(RANDOM, config, [0]))


def test_endings_are_told_apart(stand_in):
    def played(**settings):
        return evaluate(play_episodes(RANDOM, YGOPro(**settings), range(30)))

    assert played().by_ending.keys() == {"life points", "deck-out"}
    assert played(max_steps=2).by_ending.keys() == {"step limit"}


def test_the_board_names_the_cards_that_its_viewer_may_see(either):
    with closing(create_host_env(YGOPro(deck1=OXEN, deck2=IMPS))) as env:
        env.reset(0)
        own, other, whole = map(env.tabletop, (0, 1, None))
        assert "Feral Imp" not in own.model_dump_json()
        assert "Battle Ox" not in other.model_dump_json()
        assert [half.hand[0].name for half in whole.halves] == ["Battle Ox", "Feral Imp"]
        assert other.halves[1].hand[0].name == "Feral Imp"
        assert own.choices[0].label.endswith("Battle Ox")
        assert own.at(own.choices[0].spot).attack == 1700
        while not any(env.tabletop(1).halves[0].monsters):
            env.step(np.array([0]))
        after = env.tabletop(1)
    assert (after.halves[0].monsters[0].name, after.turn) == ("Battle Ox", after.log[-1].turn)
    assert after.log[1].text.endswith("ed Battle Ox")


def test_a_person_plays_a_duel_to_its_end_and_it_replays(either, shell):
    flags = ("--env", "YGOPro-v1", "--set", f"deck={OXEN}", "--set", "max_steps=30")
    command = [shell.program, "play", *flags, "--record", shell.folder / "kept"]
    shown = subprocess.check_output(command, input="1\n" * 31, text=True)
    assert "Hand  Battle Ox" in shown
    assert " won by " in shown
    replayed = shell.run("replay", "kept/episode-000000.json", "--no-tui").stdout
    assert "ed Battle Ox" in replayed
    assert "ends as recorded" in replayed


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"deck": "gone.ydk"}, "deck.*gone.ydk: No such file"),
        ({"deck1": deck("A", size=39)}, "deck1.*has 39 cards"),
        ({"deck": deck("A", UNLISTED, UNKNOWN)}, f"lacks {UNLISTED}, {UNKNOWN}"),
        ({"card_database": "gone.cdb"}, "card_database: there is no file"),
        ({"env_kwargs": {"oppo_info": True}}, "oppo_info: is set by coachbox"),
        ({"env_kwargs": {"timeout": 0.5}}, "timeout: should be a whole number"),
        ({"frame_stack": 2}, "frame_stack"),
        ({"wrappers": ["gymnasium.wrappers:Autoreset"]}, "wrappers.* is not for"),
    ],
)
def test_a_setting_that_ygoenv_cannot_take_is_refused(either, settings, said):
    with pytest.raises(ConfigError, match=said):
        create_host_env(resolve_env([Layer("--set", {"env_id": "YGOPro-v1", **settings})]))


def test_a_code_list_with_a_card_that_the_database_lacks_says_which(either, tmp_path):
    (longer := tmp_path / "list.txt").write_text(f"{in_checkout('code_list_file').read_text()}4 0")
    with pytest.raises(EnvError, match=r"could not load.*Card not found: 4\. .*list\.txt"):
        create_host_env(YGOPro(deck=OXEN, code_list_file=longer))


def test_greedy_says_that_it_has_nothing_to_go_by(stand_in):
    with pytest.raises(ConfigError, match="greedy can't play"):
        list(play_episodes(load_policy("greedy").create, YGOPro(), [0]))


def test_training_outlives_aborts_and_each_duel_of_a_battle_is_kept_as_a_yrp(either, shell):
    config = {
        "env_id": "YGOPro-v1",
        "deck": [OXEN, GAMBLER],
        "max_options": 8,
        "max_steps": 16,
        "n_history_actions": 4,
        "agent": "duel_agent",
        "device": "cpu",
        "local_num_envs": 4,
        "num_steps": 32,
        "num_minibatches": 2,
        "total_timesteps": 384,
        "eval_episodes": 8,
        "score_episodes": 8,
    }
    (shell.folder / "ygo.json").write_text(json.dumps(config))
    trained = shell.run("train", "ygo.json", "--run-name", "ygo", "--no-tui").stdout
    assert "in training" in trained
    assert ROLLED in trained
    frame = metrics_frame(shell.folder / "runs/ygo")
    assert 0 < frame["info/aborted"].mean() < 1
    assert frame["charts/episodic_length"].min() >= 5  # No whole duel is shorter.

    flags = ("--episodes", 6, "--record", "duels", "--set", f"deck={OXEN}")
    [result] = shell.lines("battle", "ygo", "random", *flags)
    assert (result["backend"], len(result["payoff"])) == ("ygoenv", 2)
    assert [path.read_bytes()[:4] for path in shell.folder.glob("duels/*.yrp")] == [b"yrp1"] * 6


def test_a_periodic_score_or_a_league_pairing_of_only_aborts_does_not_end_the_run(stand_in, shell):
    settings = (f"deck={deck('Dice', *[DICE] * 14)}", "eval_episodes=1", "eval_interval=1")
    settings += ("league_share=0.5", "league_games=2", "league_snapshots=2", "num_env_workers=0")
    settings += ("local_num_envs=2", "num_steps=8", "total_timesteps=64", "score_episodes=48")
    flags = [f"--set={one}" for one in settings]
    log = shell.run("train", EXAMPLE, "--no-tui", *flags).stdout
    assert "No episode is left to score" in log
    assert "aborted 2 episodes in the league" in log


def test_cards_checks_a_real_deck_against_the_database_and_the_code_list(stand_in, shell):
    (shell.folder / "mine.ydk").write_text(write_ydk(DeckList((*[OX] * 39, DICE))))
    [mine] = shell.lines("cards", "--deck", "mine.ydk")
    assert mine["cards"][1] == {"passcode": DICE, "name": "Graceful Dice", "copies": 1}
    problems = shell.run("cards", "--deck", deck("new", UNLISTED, UNKNOWN), expect=1).stderr
    assert f"new: {UNLISTED} (New) is not in {stand_in}/scripts/code_list.txt." in problems
    assert f"new: {UNKNOWN} is not in {stand_in}/assets/locale/en/cards.cdb." in problems
    assert str(OX) not in problems
    (shell.folder / "text.cdb").write_text("words" * 100)
    failed = shell.run("cards", "--deck", "yugi", "--database", "text.cdb", expect=1)
    assert "can't be read as YGOPro's card database" in failed.stderr
