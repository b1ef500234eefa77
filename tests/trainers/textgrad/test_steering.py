"""Budgets, crashes, faults and a person's edits, through the command line."""

import threading
from pathlib import Path

import pytest

from coachbox.runlog import Follower, RunDirectory
from coachbox.runlog.records.team import Critique, Freeze, Rewrite, Rollback
from coachbox.runlog.steering import commands
from support.team_script import bought_twice

pytestmark = pytest.mark.slow

EVERYONE = tuple(f"piston_{n}" for n in range(8))


def test_a_budget_is_never_passed_and_more_of_it_goes_on(shell, script, config_file):
    server = script.server
    end = shell.lines(
        "train",
        config_file(num_iterations=8, patience=None),
        "--run-name",
        "r",
        "--budget-usd",
        "0.05",
    )[-1]
    assert end["status"] == "budget"
    assert 0 < (server.input_tokens + 4 * server.output_tokens) / 1e6 <= 0.05
    end = shell.lines("resume", "r", "--budget-usd", "1")[-1]
    assert (end["status"], end["llm_calls"]) == ("finished", server.calls)
    assert end["score"] > 90
    assert not bought_twice(server)
    assert shell.lines("eval", "r", "--episodes", "3", "--set", "num_pistons=12")[-1][
        "success_rate"
    ]
    assert server.calls == end["llm_calls"]


def test_after_a_kill_no_reply_is_bought_again(shell, script, config_file, until):
    server, rewrite = script.server, script.answers["optimizer"]
    script.answers["optimizer"] = server.HANG
    file = config_file(paradigm="central_global")
    host = shell.start("train", file, "--run-name", "r", "--json")
    until(lambda: script.asked("optimizer"))
    host.kill()
    host.wait()
    script.answers["optimizer"] = rewrite
    end = shell.lines("resume", "r")[-1]
    assert end["score"] > 90
    assert len(script.asked("evaluation")) == len(script.asked("backward")) == 1
    assert len(bought_twice(server)) == 1
    assert (end["llm_calls"], end["estimated_calls"]) == (server.calls + 1, 1)


def test_a_fault_that_waiting_cannot_cure_saves_and_names_its_cause(shell, script, config_file):
    server, rewrite = script.server, script.answers["optimizer"]
    script.answers["optimizer"] = server.Fault(429, "No credit left", code="insufficient_quota")
    server.script = [server.Fault(503), server.DROP]
    done = shell.run("train", config_file(), "--run-name", "r", expect=3)
    assert "No credit left" in done.stderr
    assert len(script.asked("optimizer")) == 1
    script.answers["optimizer"] = rewrite
    assert shell.lines("resume", "r")[-1]["score"] > 90
    assert len(script.asked("credit")) == 3  # Two of them failed.


def test_without_a_model_or_a_price_no_run_is_made(shell, chat_server):
    error = shell.run("train", "pistonball-textgrad", expect=2).stderr
    assert all(word in error for word in ("OPENAI_API_KEY", "--model local", "--model mock"))
    server = ("--model", "any", "--base-url", chat_server.url)
    assert (
        "price"
        in shell.run("train", "pistonball-textgrad", *server, "--budget-usd", "1", expect=1).stderr
    )
    assert not Path("runs").exists()


def test_the_model_flag_wins_over_a_files_model(shell, script, config_file):
    end = shell.lines("train", config_file(), "--model", "mock")[-1]
    assert end["mock"]
    assert not script.server.requests


@pytest.fixture
def edits_during(script, trains, until):
    """Train, and send edits while the first call in a role is in flight."""

    def run(role, *edits, **changes):
        answer, first = script.answers[role], threading.Lock()

        def edit_then_answer(text):
            if first.acquire(blocking=False):
                run = RunDirectory.open(Path("runs/textgrad-seed0").absolute())
                for edit in edits:
                    commands.send(run, edit.as_command())
                until(lambda: not list(run.commands.glob("*.json")))
            return answer(text) if callable(answer) else answer

        script.answers[role] = edit_then_answer
        return trains(**changes)

    return run


def test_a_critique_joins_the_next_gradient_once(edits_during, script):
    note = Critique(agents=("piston_3",), text="Try [sinking] sooner.")
    result = edits_during("optimizer", note, num_iterations=3)
    assert [note.text in prompt for prompt in script.asked("optimizer")] == [False, True, False]
    assert f"for piston_3 only: {note.text}" in result.team.versions[2].critique


def test_what_a_person_does_during_an_iteration_stands(edits_during, script):
    mine, freeze = Rewrite(agents=("piston_0",), text=script.OPPOSITE), Freeze(agents=("piston_1",))
    result = edits_during("optimizer", mine, freeze)
    start = result.team.versions[0].text
    assert result.texts == [script.OPPOSITE, start, *[script.GOOD] * 6]
    assert result.team.policy_of(result.team.agents[0]).rules[0] == "if ball_dx < -15 then down"


def test_a_rollback_is_a_new_version_and_a_wrong_one_is_refused(edits_during, script):
    edits = Rollback(agents=EVERYONE, version=9), Rollback(agents=EVERYONE, version=0)
    result = edits_during("optimizer", *edits)
    assert "there is no version 9" in result.log
    assert [(v.source, v.kept) for v in result.team.versions[1:]] == [
        ("rollback", True),
        ("rewrite", False),
    ]
    assert result.summary.score == result.summary.baseline_score


def test_an_edit_that_does_not_compile_is_withdrawn_and_its_text_kept(edits_during, script):
    rules = script.answers["compiler"]
    script.answers["compiler"] = lambda text: "Eh?" if "Wobble" in text else rules(text)
    result = edits_during("credit", Rewrite(agents=EVERYONE, text="Wobble."))
    assert (result.team.versions[1].text, result.team.versions[1].kept) == ("Wobble.", False)
    assert "Version 1 is not in force" in result.log
    assert set(result.texts) == {script.GOOD}


def test_an_acknowledged_edit_survives_a_kill_once(shell, script, config_file, until):
    script.answers["credit"] = script.server.HANG
    host = shell.start("train", config_file(), "--run-name", "r", "--json")
    until(lambda: script.asked("credit"))
    run = shell.open("r")
    commands.send(run, Rewrite(agents=EVERYONE, text=script.GOOD).as_command())
    until(lambda: not list(run.commands.glob("*.json")))
    host.kill()
    host.wait()
    script.answers["credit"] = '{"feedback": []}'
    end = shell.lines("resume", "r")[-1]
    assert end["baseline_score"] < 30 < 90 < end["score"]
    assert [version.source for version in Follower(run).new_team().versions] == ["start", "edit"]


@pytest.mark.parametrize("agent_type", ["compiled", "llm"])
def test_an_iteration_completes_on_a_real_model(shell, small_model, config_file, agent_type):
    file = config_file(
        agent_type=agent_type,
        num_pistons=4,
        max_cycles=4,
        trajectories_per_iteration=1,
        evidence_episodes=1,
        score_episodes=1,
        critic_temperature=0,
        gate_episodes=32 if agent_type == "compiled" else 2,
        paradigm="central_credit" if agent_type == "compiled" else "central_global",
        llm_config={"name": small_model, "max_tokens": 200},
    )
    end = shell.lines("train", file, "--run-name", "r", timeout=900)[-1]
    assert (end["status"], end["steps"], end["cost_usd"]) == ("finished", 1, 0)
    assert end.get("estimated_calls", 0) < end["llm_calls"]
    roles = Follower(shell.open("r")).view.usage_by_role
    assert roles["critic"].output_tokens > 0
    if agent_type == "llm":
        assert roles["actor"].output_tokens > 0
