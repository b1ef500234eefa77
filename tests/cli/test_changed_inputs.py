"""A run notices the files that have been edited since it last trained."""

import json
from pathlib import Path

from coachbox.configs.code_digest import digest_of
from coachbox.runlog import Follower
from coachbox.runlog.storage.checkpoints import read_checkpoint

ROWS = "query,answer\n" + "".join(f"Double {n},{2 * n}\n" for n in range(20))
METRIC = "from marks import MARK\n\ndef score(query, response, answer):\n    return MARK\n"
WORLD = """\
import gymnasium as gym

class World(gym.Env):
    observation_space, action_space = gym.spaces.Box(0, 1, (1,)), gym.spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        return self.observation_space.low, {{}}

    def step(self, action):
        return self.observation_space.low, {reward}, True, False, {{}}
"""


def start(shell, *flags, **settings):
    short = {"bootstrap_queries": 1, "max_queries_per_phase": 2, "dataset": "sums.csv"}
    Path("a.json").write_text(json.dumps({"extends": "prompt-scored", **short, **settings}))
    return shell.lines("train", "a.json", "--model", "mock", "--run-name", "r", *flags)[-1]


def test_prompts_are_scored_anew_when_the_metric_or_what_it_imports_is_edited(shell):
    Path("sums.csv").write_text(ROWS)
    Path("metric.py").write_text(METRIC)
    Path("marks.py").write_text("MARK = 1.0")
    assert start(shell, metric="metric.py:score")["score"] == 1

    Path("marks.py").write_text("MARK = 0.25")
    end = shell.lines("resume", "r", "--set", "max_queries_per_phase=3")[-1]
    assert (end["baseline_score"], end["score"], end["verdict"]) == (0.25, 0.25, "within noise")
    follower = Follower(shell.open("r"))
    assert {one.validation for one in follower.new_population().ranking} == {0.25}
    assert "metric.py:score has changed" in str(follower.view.log)


def test_an_edited_data_set_is_never_passed_off_as_the_runs_copy(shell):
    Path("sums.csv").write_text(ROWS)
    start(shell, "--resume-if-exists")
    assert start(shell, "--resume-if-exists")["status"] == "finished"

    Path("sums.csv").write_text(ROWS.replace("Double", "Twice"))
    again = ("train", "a.json", "--model", "mock", "--run-name", "r", "--resume-if-exists")
    assert "sums.csv has changed since r began" in shell.run(*again, expect=1).stderr
    further = ("resume", "r", "--set", "max_queries_per_phase=3")
    assert "goes on with its own copy" in shell.run(*further).stdout

    shell.open("r").data.unlink()
    further = ("resume", "r", "--set", "max_queries_per_phase=4")
    assert "sums.csv has changed" in shell.run(*further, expect=1).stderr


def test_the_start_and_the_best_checkpoint_are_scored_anew_in_an_edited_environment(shell):
    Path("world.py").write_text(WORLD.format(reward=10))
    settings = ("--set", "env_id=world.py:World", "--set", "num_env_workers=0")
    shell.run("train", "tiny.yaml", *settings, "--total-timesteps", 256, "--run-name", "r")

    Path("world.py").write_text(WORLD.format(reward=2))
    end = shell.lines("resume", "r", "--set", "total_timesteps=512")[-1]
    assert (end["baseline_score"], end["score"], end["verdict"]) == (2, 2, "within noise")
    best = read_checkpoint(shell.open("r").checkpoints / "best.flax_model").header
    assert (best.step, best.metrics) == (512, {"eval/score": 2})


def test_a_digest_follows_the_users_imports_and_nothing_else():
    Path("pack").mkdir()
    files = {
        "pack/__init__.py": "",
        "pack/env.py": "import json\nfrom . import rules\n",
        "pack/rules.py": "def f():\n    from shapes import box\n",
        "shapes.py": "box = 1\n",
        "notes.py": "",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    for name, text in files.items():
        before = digest_of("pack.env:make")
        Path(name).write_text(f"{text}# edited\n")
        assert (digest_of("pack.env:make") != before) is (name != "notes.py"), name
