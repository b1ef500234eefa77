"""`eval` and `battle` beyond one team's score: games, suites, and other people's code."""

import json
import shutil
from pathlib import Path

import pytest

from coachbox.trainers.evaluation.episodes import replay
from coachbox.trainers.evaluation.recordings import from_record


@pytest.fixture(autouse=True)
def _toys(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "support/toys.py", tmp_path)


def test_a_battle_is_balanced_by_seat_and_its_records_replay(shell):
    command = ("battle", "greedy", "random", "--env", "toys.py:Nim", "--episodes", 20)
    [result] = shell.lines(*command, "--record", "games")
    paths = sorted(shell.folder.glob("games/*"))
    records = [json.loads(path.read_text()) for path in paths]
    assert [one["players"] for one in records[:2]] == [["greedy", "random"], ["random", "greedy"]]
    assert result["win_rate"] == sum(one["result"] == "win" for one in records) / 20
    assert [seat["episodes"] for seat in result["seats"]] == [10, 10]
    assert "success_rate" not in result
    *_, end = replay(from_record(paths[0].read_bytes(), trust=True))
    assert end.stones == 0

    table = [line.split() for line in shell.run(*command).stdout.splitlines()[2:8]]
    won, lost = ({(row[0], row[1]): int(row[column]) for row in table} for column in (3, 5))
    assert won["greedy", "0"] == lost["random", "1"] == result["seats"][0]["wins"]
    assert won["random", "all"] == result["losses"]


def test_a_battle_tells_how_its_games_were_won_and_how_many_turns_they_took(shell):
    command = ("battle", "random", "random", "--env", "toys.py:ToldNim", "--episodes", 20)
    [result] = shell.lines(*command, "--record", "games")
    records = [json.loads(path.read_text()) for path in shell.folder.glob("games/*")]
    assert result["mean_turns"] == pytest.approx(sum(one["turns"] for one in records) / 20)
    results = [one["result"] for one in records if one["ending"] == "taking 1"]
    wins, losses = results.count("win"), results.count("loss")
    assert result["endings"]["taking 1"] == {"wins": wins, "draws": 0, "losses": losses}

    told = " ".join(shell.run(*command).stdout.split())
    assert f"taking 1 {wins + losses} {wins} 0 {losses}" in told
    assert f"{result['mean_turns']:.1f} turns, {result['mean_length']:.1f} steps" in told
    assert "0 goes first" in told


def test_a_game_is_scored_over_1024_games_against_the_chosen_opponent(shell):
    command = ("eval", "random", "--env", "toys.py:Nim")
    [even], [hard] = shell.lines(*command), shell.lines(*command, "--opponent", "greedy")
    assert (even["episodes"], even["opponent"]) == (1024, "random")
    assert hard["win_rate_interval"][1] < even["win_rate_interval"][0]


def test_a_suite_has_a_line_for_each_variant_and_then_their_summary(shell):
    *variants, summary = shell.lines("eval", "random", "--env-suite", "navigation", "--episodes", 1)
    assert {"open", "maze"} < {line["variant"] for line in variants}
    assert summary["episodes"] == len(variants)
    assert summary["share_of_rule"] == pytest.approx(
        sum(line["mean_return"] for line in variants)
        / sum(line["rule_return"] for line in variants)
    )
    assert summary["share_of_rule"] < 0.5


@pytest.mark.parametrize(
    ("flags", "code", "said"),
    [
        ("--set env_kwargs.length=null --max-steps 9", 0, "had not ended after 9 steps"),
        ("--gif first.gif", 1, "gives no pictures"),
        ("--set env_kwargs.space=none", 2, "could not be made"),
        ("--set frame_stack=2", 1, "observes no image"),
        ("--env Taxi-v0", 1, "Did you mean Taxi-v"),
        ("--set env_kwargs.fails_at=1", 3, "after 1 steps of the episode with seed 0"),
    ],
)
def test_trouble_with_an_environment_is_told_with_its_exit_code(shell, flags, code, said):
    command = ("eval", "random", "--env", "toys.py:Echo", "--episodes", 2, *flags.split())
    assert said in shell.run(*command, expect=code).stderr


def test_rivals_who_act_at_once_can_battle(shell):
    command = ("battle", "random", "random", "--env", "pettingzoo:classic/rps-v2", "--episodes", 4)
    assert "--set zero_sum=true" in shell.run(*command, expect=1).stderr
    [result] = shell.lines(*command, "--set", "zero_sum=true")
    assert [seat["episodes"] for seat in result["seats"]] == [2, 2]


def test_a_single_episode_is_told_in_the_singular(shell):
    told = shell.run("eval", "random", "--env", "CartPole-v1", "--episodes", 1).stdout
    assert told.startswith("1 episode of CartPole-v1 on gymnasium, seed 0\n")
