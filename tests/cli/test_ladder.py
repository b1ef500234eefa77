import shutil
from pathlib import Path

import pytest

NIM = ("--env", "toys.py:Nim", "--episodes", 40)


@pytest.fixture(autouse=True)
def _toys(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "support/toys.py", tmp_path)


def test_the_ladder_plays_the_games_that_battle_does_and_puts_the_strongest_first(shell):
    best, worst = shell.lines("ladder", "random", "greedy", *NIM)
    [battle] = shell.lines("battle", "random", "greedy", *NIM)
    assert (best["policy"], worst["policy"]) == ("greedy", "random")
    assert worst["against"]["greedy"] == {key: battle[key] for key in ("wins", "draws", "losses")}
    assert best["elo"] == pytest.approx(-worst["elo"])
    assert 0 < best["elo_interval"][0] < best["elo"] < best["elo_interval"][1]
    rows = [
        line.split() for line in shell.run("ladder", "random", "greedy", *NIM).stdout.splitlines()
    ]
    assert rows[2][:3] == ["1", "greedy", f"{best['elo']:.0f}"]
    assert rows[-1] == ["2", "random", f"{100 * battle['win_rate']:.0f}", "-"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("random", "random", *NIM), "2 to 64 different policies"),
        (("random", "greedy", "--env", "cartpole"), "two players take turns"),
        (("random", "rule", *NIM), "rule can't play"),
        (("random", "mcts:many", *NIM), "as in mcts:100"),
    ],
)
def test_a_ladder_that_cannot_be_played_says_why(shell, arguments, words):
    assert words in " ".join(shell.run("ladder", *arguments, expect=1).stderr.split())
