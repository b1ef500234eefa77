"""`YGOPro-v1`, against the stand-in in `ygo_agent/`."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from coachbox.configs import ConfigError
from coachbox.configs.loading.layers import Layer
from coachbox.configs.loading.loader import resolve_env
from coachbox.envs import EnvError, YGOPro, create_host_env, create_vector_env
from coachbox.envs.duel.cards.ydk import DeckList, write_ydk, write_ydke
from coachbox.trainers.policies import evaluate, load_policy, play_episodes

FIRST = 70_000_001
"""The passcode on the code list's first line."""
RANDOM = load_policy("random").create


def deck(number, size=40):
    """Of four cards, the first of which has this number."""
    return DeckList(tuple(FIRST + number - 1 + copy % 4 for copy in range(size)))


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """ygo-agent's folder, with ygoenv installed from it."""
    root = tmp_path / "ygo-agent"
    shutil.copytree(Path(__file__).with_name("ygo_agent"), root)
    files = {
        "assets/locale/en/cards.cdb": "",
        "assets/deck/Low.ydk": "#created by an insider\r\n" + write_ydk(deck(1)),
        "assets/deck/High.ydk": write_ydk(deck(297)).replace("\n", "\r\n"),
        "assets/deck/_tokens.ydk": write_ydk(deck(9, size=1)),
        "scripts/code_list.txt": "".join(f"{FIRST + line} 1\n" for line in range(300)),
        "scripts/script/constant.lua": "",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    monkeypatch.syspath_prepend(root / "ygoenv")
    monkeypatch.setenv("PYTHONPATH", str(root / "ygoenv"))
    yield root
    for name in ("ygoenv", "ygoenv.ygopro"):
        sys.modules.pop(name, None)


def test_without_ygoenv_a_command_exits_with_2_and_points_to_the_duel(shell):
    assert "env_id: duel" in shell.run("eval", "random", "--env", "YGOPro-v1", expect=2).stderr
    (shell.folder / "ygo.yaml").write_text("{env_id: YGOPro-v1, total_timesteps: 1, device: cpu}")
    done = shell.run("train", "ygo.yaml", expect=2)
    assert "env_id: duel" in done.stdout + done.stderr


def test_each_legal_option_is_a_row_that_tells_its_card(checkout):
    with closing(create_host_env(YGOPro(deck=checkout / "assets/deck/High.ydk"))) as env:
        seen, tables = env.reset(0), env.spec.tables
        assert env.spec.observation_space.contains({key: one[0] for key, one in seen.items()})
        [legal], [options] = env.legal_actions(), seen[tables.options]
        assert 2 <= legal.sum() <= 6
        assert (options.any(axis=1) == legal).all()
        for row in options[legal]:
            assert row[0] > 256
            assert 1000 + tables.passcodes[row[0] - 1] % 4 * 500 in row[1:]
        with pytest.raises(ValueError, match="legal"):
            env.step(np.array([legal.sum()]))


def test_a_batch_pays_the_winner_whoever_moved_last_and_spends_no_step_on_restarting(checkout):
    chance, ends = np.random.default_rng(0), set()
    with closing(create_vector_env(YGOPro(), 3, workers=0)) as envs:
        sight, duels = envs.reset(0), envs._pool.duels
        for _ in range(100):
            assert list(sight.seat) == [duel.to_play for duel in duels]
            assert not any(duel.done for duel in duels)
            lives = [duel.life for duel in duels]
            step = envs.step(chance.integers(sight.masks.sum(axis=-1)))
            assert not step.rewards[~step.terminated].any()
            for place in np.flatnonzero(step.terminated):
                loser = int(np.argmin(lives[place])) if min(lives[place]) <= 0 else 1
                assert list(step.rewards[place]) == [[-1, 1], [1, -1]][loser]
                ends.add((loser, sight.seat[place]))
            sight = step.sight
    assert len(ends) == 4


def numbers_dealt(config):
    """Which decks each seat of a batch gets, by their first cards' numbers."""
    dealt = set(), set()
    with closing(create_vector_env(config, 16, workers=0)) as envs:
        sight = envs.reset(0)
        for _ in range(3):
            for seat, options in zip(sight.seat, sight.observations["options"], strict=True):
                dealt[seat].add((int(options[0, 0, 0]) - 1) // 4 * 4 + 1)
            sight = envs.step(np.zeros((16, 1), int)).sight
    return dealt


def test_a_seat_is_dealt_its_own_decks_and_no_others(checkout):
    folder = checkout / "assets/deck"
    assert numbers_dealt(YGOPro(deck=folder, deck2=write_ydke(deck(21)))) == ({1, 297}, {21})
    assert numbers_dealt(YGOPro(deck=folder, deck1="High")) == ({297}, {1, 297})
    with pytest.raises(EnvError, match="holds other decks"):
        numbers_dealt(YGOPro(deck=[write_ydke(deck(5)), write_ydke(deck(9))]))


@pytest.mark.slow
def test_endings_are_told_apart_and_a_seed_repeats_its_duel(checkout):
    def played(**settings):
        return evaluate(play_episodes(RANDOM, YGOPro(**settings), range(30)))

    assert played().by_ending.keys() == {"life points", "deck-out"}
    assert played() == played()
    assert played(max_steps=2).by_ending.keys() == {"step limit"}


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"deck": "gone.ydk"}, "deck.*gone.ydk: No such file"),
        ({"deck1": write_ydke(deck(1, size=39))}, "deck1.*has 39 cards"),
        ({"deck": write_ydke(deck(299))}, f"lacks {FIRST + 300}, {FIRST + 301}"),
        ({"deck1": [write_ydke(deck(5)), write_ydke(deck(9))]}, "from one set"),
        ({"card_database": "gone.cdb"}, "card_database: there is no file"),
        ({"env_kwargs": {"oppo_info": True}}, "oppo_info: is set by coachbox"),
        ({"frame_stack": 2}, "frame_stack"),
    ],
)
def test_a_setting_that_ygoenv_cannot_take_is_refused(checkout, settings, said):
    with pytest.raises(ConfigError, match=said):
        create_host_env(resolve_env([Layer("--set", {"env_id": "YGOPro-v1", **settings})]))


def test_greedy_says_that_it_has_nothing_to_go_by(checkout):
    with pytest.raises(ConfigError, match="greedy can't play"):
        list(play_episodes(load_policy("greedy").create, YGOPro(), [0]))


def test_a_trained_agent_battles_and_each_duel_is_kept_as_a_yrp(checkout, shell):
    config = {
        "env_id": "YGOPro-v1",
        "deck": str(checkout / "assets/deck"),
        "max_options": 8,
        "n_history_actions": 4,
        "env_kwargs": {"max_cards": 8},
        "agent": "duel_agent",
        "device": "cpu",
        "local_num_envs": 4,
        "num_steps": 16,
        "num_minibatches": 2,
        "total_timesteps": 192,
        "eval_episodes": 2,
        "score_episodes": 2,
    }
    (shell.folder / "ygo.json").write_text(json.dumps(config))
    assert shell.lines("train", "ygo.json", "--run-name", "ygo")[-1]["steps"] == 192
    shutil.rmtree(checkout / "assets/deck")

    [result] = shell.lines("battle", "ygo", "random", "--episodes", 6, "--record", "duels")
    assert (result["backend"], len(result["payoff"])) == ("ygoenv", 2)
    replays = list(shell.folder.glob("duels/*.yrp"))
    assert len(replays) == 6
    for path in replays:
        record = json.loads(path.with_suffix(".json").read_text())
        told = json.loads(path.read_bytes().removeprefix(b"yrp1"))
        assert told["moves"] == [action for [action] in record["actions"]]
        assert record["seat_returns"][told["winner"]] == 1


def test_cards_checks_a_real_deck_against_the_database_and_the_code_list(checkout, shell):
    database = checkout / "assets/locale/en/cards.cdb"
    with closing(sqlite3.connect(database)) as cards, cards:
        rows = [(FIRST + line, f"Card {line}") for line in range(301)]
        cards.execute("create table texts (id integer primary key, name text)")
        cards.executemany("insert into texts values (?, ?)", rows)
        cards.execute("create table datas as select id from texts")
    [low] = shell.lines("cards", "--deck", checkout / "assets/deck/Low.ydk")
    assert low["cards"][1] == {"passcode": FIRST + 1, "name": "Card 1", "copies": 10}
    (shell.folder / "new.ydk").write_text(write_ydk(deck(299)))
    problems = shell.run("cards", "--deck", "new.ydk", expect=1).stderr
    assert f"new: {FIRST + 300} (Card 300) is not in {checkout}/scripts/code_list.txt." in problems
    assert f"new: {FIRST + 301} is not in {database}." in problems
    assert str(FIRST + 299) not in problems
    failed = shell.run("cards", "--deck", "yugi", "--database", "new.ydk", expect=1)
    assert "can't be read as YGOPro's card database" in failed.stderr
