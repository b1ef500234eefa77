"""A chain as an ordinary run: its budget, a kill, a person's edits, and a real model."""

import json
import threading
from pathlib import Path

from coachbox.configs.loading.loader import checked_config
from coachbox.runlog import Follower, RunDirectory
from coachbox.runlog.records.team import Critique, Freeze, Rewrite, Rollback
from coachbox.runlog.steering import commands
from coachbox.runlog.steering.delivery import deliver
from coachbox.trainers.host.launch.serving import serve, take_run
from support.team_script import bought_twice


def during(script, role, *sent):
    """Send commands while the first call in a role is in flight."""
    answer, first = script.answers[role], threading.Lock()

    def send_then_answer(text):
        if first.acquire(blocking=False):
            for command in sent:
                deliver(RunDirectory.open(Path("runs/textgrad-seed0").absolute()), command)
        return answer(text)

    script.answers[role] = send_then_answer


def test_a_budget_is_never_passed_and_more_of_it_goes_on(trains, script, settings):
    server, result = script.server, trains("budget", budget_usd=0.005)
    assert 0 < (server.input_tokens + 4 * server.output_tokens) / 1e6 <= 0.005
    end = serve(take_run(result.run), checked_config(settings, "the test")).summary
    assert (end.status, end.score, end.llm_calls) == ("finished", 1, server.calls)
    assert not bought_twice(server)


def test_after_a_kill_only_the_call_in_flight_is_bought_again(shell, script, config_file, until):
    server, rewrite = script.server, script.answers["optimizer"]
    script.answers["optimizer"] = server.HANG
    file = config_file(paradigm="central_global", agents=["solver", "checker", "judge"])
    script.answers["checker"] = "7"
    host = shell.start("train", file, "--run-name", "r", "--json")
    until(lambda: len(script.asked("optimizer")) == 3)
    host.kill()
    host.wait()
    script.answers["optimizer"] = rewrite
    Path("sums.csv").unlink()
    assert serve(take_run(shell.open("r"))).summary.status == "finished"
    assert len(bought_twice(server)) == 3
    assert len(script.asked("backward")) == 2 * (1 + 6)


def test_a_persons_text_stands_and_a_rollback_undoes_it(trains, script):
    mine = Rewrite(agents=("solver",), text="Mine.")
    back, frozen = Rollback(agents=("solver",), version=0), Freeze(agents=("solver",))
    during(script, "optimizer", *(edit.as_command() for edit in (mine, back, frozen)))
    result = trains(num_iterations=2)
    assert [(v.source, v.kept) for v in result.team.versions[2:]] == [
        ("edit", True),
        ("rollback", True),
        ("rewrite", False),
    ]
    assert (result.texts[0], result.summary.score) == (script.SOLVERS["sloppy"], 0)


def test_a_persons_critique_is_acted_on_though_nothing_failed(trains, script):
    rewrite, terse = script.answers["optimizer"], script.tagged(f"{script.CHECKERS['sound']} Hush.")
    script.answers["optimizer"] = lambda text: terse if "terse" in text else rewrite(text)
    during(script, "optimizer", Critique(agents=("checker",), text="Be [terse].").as_command())
    trains(num_iterations=3)
    assert ["Be [terse]." in one for one in script.asked("optimizer")] == [False, True]


def test_a_paused_chain_is_scored_on_validation_and_goes_on(trains, script, events_of):
    during(script, "credit", commands.Pause(), commands.Evaluate(), commands.Resume())
    result = trains()
    [look] = [event for event in events_of(result.run, "evaluated") if event.role == "periodic"]
    assert (look.score, look.count, look.backend) == (0, 4, "the validation part")
    assert result.summary.score == 1
    assert not bought_twice(script.server)


def test_a_two_agent_chain_completes_on_a_real_model(shell, small_model):
    small = {
        "llm_config": {"name": small_model, "max_tokens": 120},
        "max_response_tokens": 24,
        "validation_size": 2,
        "test_size": 2,
        "num_iterations": 1,
        "evidence_episodes": 1,
        "trajectories_per_iteration": 1,
        "critic_temperature": 0,
    }
    Path("small.json").write_text(json.dumps({"extends": "chain-textgrad", **small}))
    end = shell.lines("train", "small.json", "--run-name", "r", timeout=900)[-1]
    assert (end["status"], end["steps"], end["cost_usd"]) == ("finished", 1, 0)
    assert 0 <= end["score"] <= 1
    view = Follower(shell.open("r")).view
    assert all(view.usage_by_agent[name].output_tokens for name in ("solver", "checker"))
    assert view.usage_by_role["critic"].output_tokens
