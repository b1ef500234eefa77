import threading
from pathlib import Path

import pytest

from coachbox.runlog import Follower, RunDirectory
from coachbox.runlog.steering import commands
from coachbox.runlog.steering.delivery import deliver
from coachbox.trainers.textgrad.team import trainer
from coachbox.trainers.textgrad.team.evaluator import TeamEvaluator


def the_run():
    return RunDirectory.open(next(Path("runs").iterdir()))


@pytest.mark.slow
def test_a_save_counts_no_decision_twice(trains, script):
    act, asked = script.answers["actor"], []

    def reply(text):
        if Follower(the_run()).view.state == "running" and not script.asked("evaluation"):
            asked.append(1)
            if len(asked) == 12:
                deliver(the_run(), commands.Save())
        return act(text)

    script.answers["actor"] = reply
    result = trains(agent_type="llm", gate=False, evidence_episodes=3)
    assert len(asked) >= 12
    assert result.view.series["actor/decisions"].latest == 3 * 24 * 8


@pytest.mark.slow
def test_a_pause_while_credit_is_measured_takes_effect(trains, monkeypatch, until):
    with_credit, until_lost, played = TeamEvaluator.with_credit, trainer.until_lost, []

    def play(*arguments):
        played.append(until_lost(*arguments))
        return played[-1]

    def slow(self, team, seed):
        if threading.current_thread().name != "trainer":
            until(lambda: played)
            deliver(the_run(), commands.Pause())
            until(lambda: Follower(the_run()).state == "paused")
            deliver(the_run(), commands.Resume())
        return with_credit(self, team, seed)

    monkeypatch.setattr(trainer, "until_lost", play)
    monkeypatch.setattr(TeamEvaluator, "with_credit", slow)
    assert trains().view.state == "finished"
    assert played
