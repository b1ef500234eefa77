import itertools
import math
import time
from pathlib import Path

import pytest

from coachbox.runlog import Follower, RunError, find_run
from coachbox.runlog.steering import commands
from coachbox.trainers.host import open_run


def test_a_users_own_loop_is_a_run_that_can_be_watched_stopped_and_continued(shell):
    saves = []
    with open_run("mine", total_steps=100, on_save=lambda: saves.append(step)) as context:
        for step in itertools.count(1):
            context.report(step, {"loss": 1 / step, "unmeasured": math.nan})
            if step == 3:
                assert shell.lines("runs")[0]["status"] == "running"
                commands.send(context.run, commands.Stop())
            time.sleep(0.01)
            context.check()
    view = Follower(context.run).view
    assert (view.state, saves, list(view.series)) == ("stopped", [step], ["loss"])
    assert "its own script" in shell.run("resume", "mine", expect=1).stderr

    with pytest.raises(RunError, match="exists already"), open_run("mine"):
        pass
    with open_run("mine", resume_from=2) as context:
        context.report(3, {"loss": 7})
    view = Follower(context.run).view
    assert (view.state, view.series["loss"].values) == ("finished", (1, 0.5, 7))


def test_an_error_in_the_loop_is_raised_and_recorded():
    with pytest.raises(ZeroDivisionError), open_run("mine"):
        _ = 1 / 0
    follower = Follower(find_run("mine", Path("runs")))
    assert (follower.state, follower.alive) == ("failed", False)
