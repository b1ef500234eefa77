"""Every score says how sure it is, and is of the policy that it stands beside."""

import json
import math
import shutil
import zlib
from pathlib import Path

import pytest
from scipy import stats

from coachbox.runlog import Follower, RunView
from coachbox.runlog.reading.view import fold_all
from coachbox.runlog.records import events

STORED = Path(__file__).parents[1] / "stored" / "format-1" / "runs"


def evaluation(role, step, score):
    return events.Evaluated(role=role, step=step, score=score, std=1, count=9, backend="test")


def view_of(*history):
    numbered = (one.model_copy(update={"seq": n}) for n, one in enumerate(history, start=1))
    return fold_all(RunView(), numbered)


def train(shell, server, preset, expect=0, **settings):
    Path("a.csv").write_text("query,answer\n" + "".join(f"Item {n},yes\n" for n in range(100)))
    task = {"dataset": "a.csv", "test_size": 60, "validation_size": 8, "metric": "exact"}
    short = {"num_iterations": 1, "agents": {"solver": "Answer."}}
    if preset == "prompt-scored":
        short = {"bootstrap_queries": 1, "max_queries_per_phase": 2}
    Path("a.json").write_text(json.dumps({"extends": preset, **task, **short, **settings}))
    model = ("--model", "scripted", "--base-url", server.url)
    return shell.lines("train", "a.json", *model, "--run-name", "r", expect=expect)[-1]


def test_the_interval_and_the_verdict_stand_wherever_the_final_score_does(trained, tmp_path):
    summary, final = trained.output[-1], Follower(trained.open("done")).view.scores["final"]
    error = final.std / math.sqrt(final.count - 1)
    interval = stats.t.interval(0.95, final.count - 1, final.score, error)
    assert summary["score_interval"] == pytest.approx(interval)

    out = tmp_path / "out"
    [listed] = [row for row in trained.lines("runs") if row["name"] == "done"]
    exported = trained.lines("export", "done", "--out", out)[-1]
    for record in (listed, exported, json.loads((out / "score.json").read_text())):
        for key in ("score", "score_interval", "verdict", "baseline_score"):
            assert record[key] == summary[key]
    words = f"{final.score:z.2f} ± {(interval[1] - interval[0]) / 2:.2f} (95%)"
    for command in (("runs",), ("attach", "done"), ("export", "done", "--out", out)):
        printed = trained.run(*command).stdout
        assert words in printed
        assert summary["verdict"] in printed


def test_a_run_that_was_stored_without_them_gets_both(shell):
    for name in ("ppo", "chain"):
        shutil.copytree(STORED / name, Path("runs", name))
    rows = {row["name"]: row for row in shell.lines("runs")}
    assert (rows["ppo"]["score_interval"], rows["ppo"]["verdict"]) == ([30, 30], "better")
    assert rows["chain"]["score_interval"] == pytest.approx([0.0945, 0.9055], abs=1e-4)
    assert shell.lines("resume", "chain")[-1]["verdict"] == "within noise"


def test_a_score_stands_only_beside_the_policy_that_earned_it():
    start, later = evaluation("baseline", 0, -500), evaluation("periodic", 10, -200)
    edit = events.Acknowledged(command_id="1", command="edit")
    assert view_of(start).present_score.score == -500
    assert view_of(start, events.Metrics(step=5)).latest_score is None
    assert view_of(start, events.Metrics(step=10), later).present_score.score == -200
    for change in (events.Metrics(step=11), edit):
        view = view_of(start, events.Metrics(step=10), later, change)
        assert (view.present_score, view.latest_score.step) == (None, 10)


def test_a_run_stopped_before_its_first_evaluation_is_listed_and_exported_without_a_score(
    shell, until
):
    endless = ("--total-timesteps", "1e9", "--set", "eval_interval=1000000")
    shell.start("train", "tiny.yaml", *endless, "--run-name", "r")
    until(lambda: Path("runs/r/run.json").exists() and Follower(shell.open("r")).view.step)
    shell.run("stop", "r")
    [row] = shell.lines("runs")
    assert (row["score"], row["score_interval"], row["verdict"]) == (None, None, None)
    assert "score.json" not in shell.lines("export", "r")[-1]["files"]


def test_a_model_that_answers_at_random_is_said_to_be_within_noise(shell, chat_server):
    chat_server.reply = lambda body: ("yes", "no")[zlib.crc32(json.dumps(body).encode()) // 8 % 2]
    end = train(shell, chat_server, "prompt-scored", evolutionary={"mutations": ["examples"]})
    low, high = end["score_interval"]
    assert low < end["baseline_score"] < high
    assert end["verdict"] == "within noise"
    assert "within noise of the start's" in shell.run("attach", "r").stdout


@pytest.mark.parametrize("preset", ["prompt-scored", "chain-textgrad"])
def test_a_judge_that_grades_only_right_responses_inflates_no_score(shell, chat_server, preset):
    def reply(body):
        text = body["messages"][-1]["content"]
        if '"reference_answer"' in text:
            return '{"reason": "", "grade": 5}' if '"response": "yes"' in text else "Hard to say."
        number = text.rpartition("Item ")[2]
        return "yes" if number.isdigit() and int(number) % 4 == 0 else "no"

    chat_server.reply = reply
    end = train(shell, chat_server, preset, metric="judge")
    test = json.loads(shell.open("r").data.read_text())["test"]
    right = sum(int(query.split()[1]) % 4 == 0 for query, _ in test)
    assert end["score"] == end["baseline_score"] == pytest.approx(right / 60)
    assert (end["score_interval"][1], end["verdict"]) == (1, "within noise")
    measured = shell.lines("eval", "r")[-1]
    assert (measured["score"], measured["unscored"]) == (end["score"], 60 - right)
    if board := Follower(shell.open("r")).new_population():
        assert board.ranking[0].validation < 0.6


@pytest.mark.parametrize("preset", ["prompt-scored", "chain-textgrad"])
def test_a_server_that_misplaces_its_answers_gets_no_score_until_it_is_mended(
    shell, chat_server, preset
):
    chat_server.reply = lambda body: chat_server.Completion(None, reasoning_content="yes")
    summary = train(shell, chat_server, preset, expect=3)
    assert "score" not in summary
    assert any("reasoning parser" in line.text for line in Follower(shell.open("r")).view.log)
    chat_server.reply = lambda body: "yes"
    assert shell.lines("resume", "r")[-1]["score"] == 1
