import json
from pathlib import Path

import pytest

from coachbox.configs.loading.loader import checked_config
from coachbox.runlog import Follower, RunDirectory
from coachbox.trainers.host import train
from support.team_script import Script


@pytest.fixture
def script(chat_server):
    return Script(chat_server)


@pytest.fixture
def settings(chat_server):
    """A small run on the loopback server. Tests that keep its shapes share one compiled program."""
    return {
        "trainer": "textgrad",
        "device": "cpu",
        "num_pistons": 8,
        "max_cycles": 24,
        "agent_type": "compiled",
        "share_policy": True,
        "num_iterations": 1,
        "evidence_episodes": 5,
        "gate_episodes": 32,
        "tune_steps": 0,
        "score_episodes": 3,
        "llm_config": {
            "name": "scripted",
            "base_url": chat_server.url,
            "input_price_per_million": 1,
            "output_price_per_million": 4,
            "retry_wait": 0,
        },
    }


@pytest.fixture
def config_file(settings):
    def write(**changes):
        Path("small.json").write_text(json.dumps(settings | changes))
        return "small.json"

    return write


class Result:
    def __init__(self, summary):
        self.summary = summary
        self.run = RunDirectory.open(Path(summary.run_dir))
        follower = Follower(self.run)
        self.view, self.team = follower.view, follower.new_team()
        self.log = "\n".join(line.text for line in self.view.log)

    @property
    def texts(self):
        return [self.team.policy_of(agent).text for agent in self.team.agents]


@pytest.fixture
def trains(script, settings):
    """Train in this process, with some settings changed."""

    def run(expect="finished", **changes):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("COACHBOX_DEBUG", "1")  # It keeps a start that fails.
            result = Result(train(checked_config(settings | changes, "the test")))
        assert result.summary.status == expect, result.log
        return result

    return run
