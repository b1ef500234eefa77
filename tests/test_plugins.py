"""`examples/plugin`, installed with pip beside a plug-in that can't be imported."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from coachbox.runlog import Follower
from coachbox.runlog.storage.directory import is_run
from support.terminal import Terminal

ROOT = Path(__file__).parents[1]
CONFIG = "trainer: hillclimb\nenv_id: cartpole\nmax_steps: 60\nepisodes: 8\nnum_iterations: 30\n"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    source, site = shutil.copytree(ROOT / "examples/plugin", folder / "source"), folder / "site"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "--target", site, source], check=True)
    broken = site / "broken_things-1.0.dist-info"
    broken.mkdir()
    (broken / "METADATA").write_text("Name: broken-things\nVersion: 1.0\n")
    (broken / "entry_points.txt").write_text(
        "[coachbox.trainers]\nbroken = not_there:SPEC\n[coachbox.envs]\nbent = nor_here:make\n"
    )
    return site


@pytest.fixture
def shell(shell, site):
    paths = filter(None, [str(site), os.environ.get("PYTHONPATH")])
    env = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    shell.env = env
    shell.run, shell.start = partial(shell.run, env=env), partial(shell.start, env=env)
    Path("climb.yaml").write_text(CONFIG)
    return shell


def test_its_trainer_learns_and_its_run_is_evaluated_compared_and_exported(shell):
    summary = shell.lines("train", "climb.yaml", "--run-name", "r")[-1]
    assert (summary["steps"], summary["verdict"]) == (30, "better")
    assert shell.lines("eval", "r", "--episodes", 4)[-1]["mean_return"] > 40
    random, own = shell.lines("compare", "random", "r", "--episodes", 8)
    assert own["difference"] == pytest.approx(own["mean_return"] - random["mean_return"])
    assert shell.lines("export", "r")[-1]["files"] == ["policy.linear", "score.json", "metrics.csv"]


def test_its_run_is_paused_watched_and_resumed(shell, until, monkeypatch):
    host = shell.start("train", "climb.yaml", "--run-name", "r", "--set", "num_iterations=100000")
    until(lambda: is_run(Path("runs/r")) and Follower(shell.open("r")).view.step)
    shell.run("pause", "r")
    monkeypatch.setenv("PYTHONPATH", shell.env["PYTHONPATH"])
    terminal = Terminal(shell, "attach")
    until(lambda: b"PAUSED" in terminal.output and b"hill climbing" in terminal.output)
    os.write(terminal.keyboard, b",")
    until(lambda: b"noise" in terminal.output)
    shell.run("stop", "r")
    assert host.wait(60) == 0
    length = Follower(shell.open("r")).view.step + 2
    assert shell.lines("resume", "r", "--set", f"num_iterations={length}")[-1]["steps"] == length


@pytest.mark.parametrize(
    "settings",
    [
        "trainer: hillclimb\nnum_iterations: 10\nepisodes: 4",
        "trainer: ppo\nnum_env_workers: 2\nlocal_num_envs: 8\nnum_steps: 32\n"
        "total_timesteps: 5120\nlearning_rate: 3e-3\ndevice: cpu",
    ],
    ids=["hillclimb", "ppo"],
)
def test_a_trainer_learns_its_librarys_environment(shell, settings):
    Path("toy.yaml").write_text("env_id: toy:corridor\nenv_kwargs: {length: 3}\n" + settings)
    assert shell.lines("train", "toy.yaml", "--run-name", "r")[-1]["status"] == "finished"
    assert shell.lines("eval", "r", "--episodes", 8)[-1]["mean_return"] > -4


def test_checking_a_config_imports_no_environment(shell):
    code = (
        "import sys; from coachbox.configs import load_config\n"
        "for id in 'toy:corridor pgx:hex envpool:Pong-v5 mettagrid:arena YGOPro-v1'.split():\n"
        "    load_config('pendulum-ppo', [f'env_id={id}'])\n"
        "assert not {'numpy', 'gymnasium', 'jax'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], env=shell.env, check=True)


def test_a_plug_in_that_fails_to_import_is_named_and_breaks_nothing_else(shell):
    doctor = shell.run("doctor", "--offline").stdout
    for config, cause in (("trainer: broken", "not_there"), ("env_id: bent:a", "nor_here")):
        Path("broken.yaml").write_text(f"{config}\ntotal_timesteps: 100_000")
        error = shell.run("train", "broken.yaml", expect=1).stderr
        assert all(word in text for word in ("broken-things", cause) for text in (error, doctor))
    Path("unnamed.yaml").write_text("env_id: toy:corridor\nnoise: 1\nnum_iterations: 1")
    assert shell.lines("train", "unnamed.yaml")[-1]["status"] == "finished"
