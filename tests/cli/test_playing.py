"""`play` without a terminal, and how it leaves a real one."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.terminal import Terminal

LEAVES_FULL_SCREEN = b"\x1b[?1049l"


@pytest.fixture(autouse=True)
def _toys(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "support/toys.py", tmp_path)


def typed(shell, lines, *flags):
    command = [shell.program, "play", *flags]
    return subprocess.run(command, input=lines, capture_output=True, text=True, check=True)


def test_a_watched_agent_plays_the_episodes_that_eval_scores(shell):
    flags = ("--env", "toys.py:Echo", "--seed", 4, "--episodes", 3)
    [result] = shell.lines("eval", "random", *flags)
    *episodes, tally = shell.run("play", "--agent", "random", *flags).stdout.splitlines()
    assert [line.split()[1] for line in episodes] == ["4", "5", "6"]
    assert float(tally.split()[-1]) == pytest.approx(result["mean_return"], abs=0.01)


def test_a_person_types_a_move_a_line_and_a_bad_one_costs_no_turn(shell):
    flags = ("--env", "toys.py:Nim", "--set", "env_kwargs.stones=1", "--episodes", "2")
    done = typed(shell, "two\nthree\nONE\n", *flags)
    assert done.stderr.splitlines() == [
        "'two' is not legal now. Choose from one.",
        "'three' is not an action. Choose from one.",
    ]
    assert "you in seat 1 against greedy" in done.stdout
    assert done.stdout.endswith("you: 1 won, 0 drawn, 1 lost\n")


def test_an_action_of_several_numbers_is_typed_on_one_line(shell):
    done = typed(shell, "1 5\n1\nnan 1\n1, 4\n", "--env", "toys.py:Echo")
    assert done.stderr.count("is not 2 whole numbers below 2, 5") == 3
    assert "step 1  1 4  reward 5  return 5" in done.stdout


def test_an_error_restores_the_terminal_and_is_then_told(shell, until):
    terminal = Terminal(shell, "play", "--env", "toys.py:Echo", "--set", "env_kwargs.fails_at=0")
    until(lambda: b"YOUR MOVE" in terminal.output)
    os.write(terminal.keyboard, b"\r")
    assert terminal.process.wait(timeout=60) == 3
    until(lambda: b"KeyError: 'gone'" in terminal.output.rpartition(LEAVES_FULL_SCREEN)[2])
    assert b"Traceback" not in terminal.output
    terminal.close()
