"""`replay`, and duels, without a terminal."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from PIL import Image

from coachbox.configs.schemas.envs.duel import Duel
from coachbox.trainers.evaluation.recordings import as_record
from coachbox.trainers.policies import load_policy, play_episodes


@pytest.fixture(scope="module")
def record():
    [episode] = play_episodes(load_policy("greedy").create, Duel(), [0])
    return json.loads(as_record(episode, ("greedy", "random")))


def saved(record, **changes):
    Path("duel.json").write_text(json.dumps(record | changes))
    return "duel.json"


def test_a_recorded_duel_prints_its_log_and_reaches_the_same_end(shell, record):
    text = shell.run("replay", saved(record)).stdout
    assert "greedy began turn 1\n" in text
    assert f"greedy won by life points in turn {record['turns']}." in text
    [summary] = shell.lines("replay", "duel.json")
    assert summary["as_recorded"]
    for key in ("return", "length", "result", "ending", "turns"):
        assert summary[key] == record[key]


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (lambda _: {"ending": "deck-out"}, "the ending is life points, not deck-out"),
        (lambda _: {"result": "loss"}, "the result is win, not loss"),
        (lambda _: {"length": 3}, "not 3"),
        (lambda old: {"actions": old["actions"][:5]}, "5 actions run out before the end"),
        (lambda old: {"actions": [*old["actions"], [0]]}, "it ends after"),
        (lambda _: {"actions": [[0], [23]]}, "the action at step 2, [23], is not legal"),
        (lambda _: {"actions": [[-1]]}, "step 1, [-1], is not legal"),
        (lambda _: {"actions": [[0.5]]}, "is not legal"),
        (lambda _: {"actions": [["x"]]}, "is not legal"),
        (lambda _: {"actions": [[0, 0]]}, "is not legal"),
        (lambda _: {"actions": 3}, "is not an episode"),
        (lambda _: {"seed": -1}, "is damaged"),
        (lambda old: {"seed": old["seed"] + 2}, "is damaged"),
        (lambda old: {"seed": old["seed"] + 2, "deal": old["deal"] + 2}, "duel.json"),
        (lambda _: {"env": "connect4"}, "duel.json"),
        (lambda _: {"format_version": 99}, "from a newer coachbox"),
    ],
)
def test_a_changed_record_gets_one_clear_error(shell, record, change, told):
    [error] = shell.run("replay", saved(record, **change(record)), expect=1).stderr.splitlines()
    assert told in error


@pytest.mark.parametrize(
    ("name", "told"),
    [
        (".", "is a folder"),
        ("a.yrp", "YGOPro"),
        ("tiny.yaml", "not an episode"),
        ("foreign.json", "not an episode"),
        ("no", "Can't read"),
    ],
)
def test_what_is_no_record_gets_one_clear_error(shell, name, told):
    Path("a.yrp").write_bytes(b"yrp1")
    Path("foreign.json").write_text('{"moves": ["e4", "e5"]}')
    [error] = shell.run("replay", name, expect=1).stderr.splitlines()
    assert told in error


def test_any_environment_replays_and_its_code_needs_trust(shell, tmp_path, monkeypatch):
    shutil.copy(Path(__file__).parents[1] / "support/toys.py", tmp_path)
    shell.run("play", "--agent", "random", "--env", "toys.py:Echo", "--record", "kept")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another user"))
    path = "kept/episode-000004.json"
    assert "--trust" in shell.run("replay", path, expect=1).stderr
    text = shell.run("replay", path, "--trust").stdout
    assert "step 1 " in text
    assert text.endswith("The replay ends as recorded.\n")


def test_a_person_duels_in_lines_and_even_an_unfinished_duel_is_recorded(shell):
    def play(lines):
        command = [shell.program, "play", "--env", "duel", "--no-tui"]
        command += ["--record", "kept", "--episodes", "1"]
        return subprocess.run(command, input=lines, capture_output=True, text=True, check=True)

    done = play("99\ncard \ngraves\nend the turn\nquit\n")
    assert done.stderr.startswith("'99' is not a choice. Type 1 to ")
    assert "greedy drew a card" in done.stdout
    assert "(hand " not in done.stdout
    assert "you, graveyard: empty" in done.stdout
    assert "step" not in done.stdout
    [summary] = shell.lines("replay", "kept/episode-000000.json")
    assert summary["cut_off"]
    assert summary["as_recorded"]

    assert "duel, you: " in play("1\n" * 1000).stdout
    [summary] = shell.lines("replay", "kept/episode-000000-2.json")
    assert summary["as_recorded"]
    assert summary["ending"]


def test_duels_that_eval_recorded_replay_from_either_seat(shell):
    shell.run("eval", "random", "--env", "duel", "--episodes", 2, "--record", "kept")
    for seed in (0, 1):
        path = Path(f"kept/episode-{seed:06}.json")
        [summary], kept = shell.lines("replay", path), json.loads(path.read_text())
        assert kept["seat"] == seed
        assert (summary["result"], summary["turns"]) == (kept["result"], kept["turns"])


def test_a_name_too_long_for_the_log_is_given_once(shell, record):
    players = ["duel-selfplay-seed0", "greedy"]
    text = shell.run("replay", saved(record, players=players)).stdout
    assert text.startswith("duel  seed 0  duel-selfplay-seed0 against greedy\n")
    assert "agent won by" in text


def test_a_watched_duel_prints_its_log(shell):
    text = shell.run("play", "--env", "duel", "--opponent", "random", "--episodes", 1).stdout
    assert "random began turn 2" in text
    assert text.endswith("duel, greedy: 1 won, 0 drawn, 0 lost\n")


def test_a_duel_can_be_filmed(shell):
    shell.run("eval", "greedy", "--env", "duel", "--episodes", 1, "--gif", "duel.gif")
    with Image.open("duel.gif") as film:
        assert film.n_frames > 10
