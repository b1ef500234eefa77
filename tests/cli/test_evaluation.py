import json
import signal
import statistics

import imageio.v3 as imageio
import pytest

from coachbox.runlog.records.events import Usage
from coachbox.runlog.storage.checkpoints import list_checkpoints
from coachbox.trainers.evaluation.episode_stats import SCORE_SEED
from support.terminal import Terminal


def test_eval_records_each_episode_and_films_the_first(trained, shell):
    command = (
        "eval",
        trained.open("done").path,
        "--episodes",
        5,
        "--seed",
        40,
        "--record",
        "played",
    )
    [result] = shell.lines(*command, "--gif", "films/first.gif")
    records = [json.loads(path.read_text()) for path in sorted(shell.folder.glob("played/*"))]
    assert [(record["env"], record["seed"]) for record in records] == [
        ("pistonball", seed) for seed in range(40, 45)
    ]
    low, high = result.pop("return_interval")
    assert low < result["mean_return"] < high
    assert len(result.pop("success_interval")) == 2
    assert result.pop("seconds") > 0
    assert (result.pop("policy"), result.pop("status")) == (str(command[1]), "finished")
    assert [result.pop(key) for key in Usage.model_fields] == [0] * 6
    assert result == {
        "episodes": 5,
        "mean_return": pytest.approx(statistics.mean(record["return"] for record in records)),
        "std_return": pytest.approx(statistics.pstdev(record["return"] for record in records)),
        "mean_length": statistics.mean(len(record["actions"]) for record in records),
        "success_rate": statistics.mean(record["success"] for record in records),
        "backend": "pettingzoo",
    }
    assert len(imageio.imread(shell.folder / "films/first.gif", index=None)) > 1
    assert "exists already" in shell.run(*command, expect=1).stderr


def test_a_checkpoint_file_alone_gives_the_runs_own_score(trained, shell):
    checkpoint = list_checkpoints(trained.open("done").checkpoints)[0]
    flags = ("--episodes", 3, "--seed", SCORE_SEED, "--num-envs", 2)
    [result] = shell.lines("eval", checkpoint, *flags)
    assert result["mean_return"] == trained.output[-1]["score"]


def test_a_policy_plays_another_team_size_but_not_other_actions(trained):
    assert (
        "1 episode of"
        in trained.run("eval", "done", "--episodes", 1, "--set", "num_pistons=9").stdout
    )
    done = trained.run("eval", "done", "--set", "action_mode=continuous", expect=1)
    assert "other observations, actions" in done.stderr


def test_the_formula_agent_beats_random_and_neither_prints_noise(shell):
    done = [
        shell.run("eval", name, "--env", "pistonball", "--episodes", 12, "--json")
        for name in ("rule", "random")
    ]
    rule, random = (json.loads(one.stdout)["mean_return"] for one in done)
    assert rule > random + 10
    assert [one.stderr for one in done] == ["", ""]


def test_a_terminal_shows_a_count_while_episodes_are_played(shell, until):
    terminal = Terminal(shell, "eval", "random", "--env", "cartpole", "--episodes", "1000000")
    until(lambda: b" of 1,000,000 episodes in " in terminal.output)
    terminal.process.send_signal(signal.SIGINT)
    assert terminal.process.wait(timeout=60) == 130
    terminal.close()
