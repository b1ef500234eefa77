import os
import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"


def test_the_own_loop_learns_in_a_run_that_the_command_line_can_use(shell):
    optimised = os.environ | {"XLA_FLAGS": os.environ["XLA_FLAGS"].replace("level=0", "level=1")}
    loop = shell.start(EXAMPLES / "own_loop.py", program=sys.executable, env=optimised)
    assert loop.wait(timeout=240) == 0
    assert shell.lines("attach", "own-loop")[-1]["status"] == "finished"
    assert shell.lines("eval", "own-loop", "--episodes", "10")[-1]["success_rate"] > 0.7


def test_a_run_of_the_own_agent_plays_elsewhere_only_when_trusted(shell, tmp_path):
    short = ("--total-timesteps", "4096", "--set", "score_episodes=2")
    shell.run("train", EXAMPLES / "own_agent.py", "--run-name", "own", *short)
    stranger = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "their-cache")}
    assert "own_agent.py:Normed" in shell.run("eval", "own", env=stranger, expect=1).stderr
    assert shell.lines("eval", "own", "--episodes", 2, "--trust", env=stranger)[-1]["episodes"] == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "last_words"),
    [
        ("basic_refinement", "3 Explain tides to a child in 50 words."),
        ("rl_env_example", "Use two sentences. Name its capacity.  reward 0.9  done True"),
        ("hybrid_system_example", "'tone': 'Be brief.'}"),
    ],
)
def test_an_evolution_example_reaches_its_end(capsys, name, last_words):
    runpy.run_path(str(EXAMPLES / f"{name}.py"))
    assert capsys.readouterr().out.rstrip().endswith(last_words)
