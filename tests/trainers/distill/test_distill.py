import shutil
from contextlib import closing
from pathlib import Path

import jax
import numpy as np
import pytest

from coachbox.cli.main import app
from coachbox.configs import ConfigError
from coachbox.configs.loading.loader import checked_config
from coachbox.runlog import Follower, RunDirectory, RunError
from coachbox.runlog.records.team import Rewrite
from coachbox.runlog.steering import commands
from coachbox.runlog.storage.checkpoints import last_whole_checkpoint, write_checkpoint
from coachbox.trainers import ppo
from coachbox.trainers.host import train
from coachbox.trainers.host.launch.serving import create_run
from coachbox.trainers.host.settings import stored_config
from coachbox.trainers.policies import evaluate, load_policy, play_episodes

pytestmark = pytest.mark.slow

ROOM = '''
import flax.linen as nn
import gymnasium
import numpy as np


class Room(gymnasium.Env):
    """Pays for heating below 18 degrees and for waiting above. The draught is a red herring."""

    observation_space = gymnasium.spaces.Box(np.float32([10, 0]), np.float32([30, 1]))
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.draw(), {}

    def draw(self):
        self.seen = self.np_random.uniform([10, 0], [30, 1]).astype("f")
        return self.seen

    def step(self, action):
        reward, self.steps = 2.0 * (action == (self.seen[0] < 18)), self.steps + 1
        return self.draw(), reward, self.steps == 5, False, {}


class Head(nn.Module):
    def __call__(self, features):
        return features
'''
SETTINGS = (
    *("observation_fields=[warmth, draught]", "action_names=[wait, heat]"),
    *("score_episodes=8", "candidates=32", "gate_episodes=32", "condition_cost=0.05"),
)


def coachbox(*arguments):
    return app([*map(str, arguments)], standalone_mode=False)


def distill(teacher, name, rounds, *more):
    flags = [f"--set={one}" for one in (*SETTINGS, f"num_iterations={rounds}")]
    assert coachbox("distill", teacher, "--run-name", name, "--device=cpu", *flags, *more) == 0
    return RunDirectory.open(Path("runs", name))


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    folder = tmp_path_factory.mktemp("teacher")
    (folder / "room.py").write_text(ROOM)
    config = ppo.TrainingConfig(
        env_id=f"{folder}/room.py:Room",
        agent={"actor": f"{folder}/room.py:Head"},
        total_timesteps=100_000,
        local_num_envs=4,
        eval_temperature=0,
    )
    with closing(ppo.create_vector_env(config.env, 4, workers=0)) as env:
        state = ppo.create_state(config, env)
    # Inputs are centred, so this network heats below 17: a degree too late.
    weights = {(2, 2): np.float32([[0, -1], [0, 0]]), (2,): np.float32([0, -0.3])}
    actor = jax.tree.map(lambda leaf: weights[leaf.shape], state.params["actor"])
    run = create_run(config, folder, "net")
    ppo.save_checkpoint(run.checkpoints, state.replace(params=state.params | {"actor": actor}))
    return run.path


def test_a_network_becomes_the_one_rule_that_matters_and_return_mends_its_threshold(teacher):
    run = distill(teacher, "rules", 2)
    end = Follower(run).view.ended.summary
    assert end.baseline_score < 7.5 < end.teacher_score < end.score == 10
    assert end.llm_calls is None
    policy = Follower(run).new_team().versions[-1]
    assert policy.rules in {
        ("if warmth < 18 then heat", "otherwise wait"),
        ("if warmth > 18 then wait", "otherwise heat"),
    }
    assert " 18, " in policy.text

    saved = load_policy("rules")
    assert evaluate(play_episodes(saved.create, saved.env, range(8))).mean_return == 10
    coachbox("export", "rules")
    assert policy.text in (run.path / "export/agents.txt").read_text()
    with pytest.raises(RunError, match="only a PPO run can be distilled"):
        coachbox("distill", "rules")
    with pytest.raises(RunError, match=r"is not a run in runs or a checkpoint file\.$"):
        coachbox("distill", "randm")


def test_the_result_is_edited_in_a_file_and_starts_textgrad_and_ppo(teacher):
    run = distill(teacher, "rules", 2)
    words = Follower(run).new_team().versions[-1]
    coachbox("export", "rules", "--out", "mine")
    mine = Path("mine/agents.txt")
    mine.write_text(mine.read_text().replace("18", "25"))
    env = stored_config(run).env.to_dict() | {"device": "cpu", "score_episodes": 8}

    def start(source, **settings):
        end = train(checked_config(env | settings | {"init_from": source}, "the test"))
        assert end.status == "finished", end.reason
        return end, Follower(RunDirectory.open(Path(end.run_dir))).new_team()

    textgrad = {"trainer": "textgrad", "model": "mock", "agent_type": "compiled"}
    end, team = start("rules", **textgrad, num_iterations=1)
    assert (team.versions[0].text, team.versions[0].rules) == (words.text, words.rules)
    assert end.baseline_score == end.score == 10

    end, team = start(str(mine), **textgrad, num_iterations=1)
    assert team.versions[0].text == words.text.replace("18", "25")
    assert end.baseline_score < 9

    small = {"total_timesteps": 4096, "local_num_envs": 8, "num_steps": 32, "num_env_workers": 0}
    end, _ = start("rules", trainer="ppo", eval_temperature=0, **small)
    assert end.score > 9


def test_a_run_resumes_without_its_teacher_and_takes_edits_in_english(teacher, events_of):
    shutil.copytree(teacher, "runs/copy")
    whole, halves = distill("copy", "whole", 2), distill("copy", "halves", 1)
    shutil.rmtree("runs/copy")
    assert coachbox("resume", "halves", "--set=num_iterations=2") == 0
    assert Follower(halves).new_team() == Follower(whole).new_team()

    wordy = "If warmth is below 18 and draught is above -1, heat.\nif warmth < 0 then heat"
    for text in ("Heat when it is cold.", wordy):
        commands.send(halves, Rewrite(agents=("agent",), text=text).as_command())
    assert coachbox("resume", "halves", "--set=num_iterations=3") == 0
    [refusal] = filter(None, (one.refusal for one in events_of(halves, "acknowledged")))
    assert "is no rule" in refusal
    *_, edit, shorter = Follower(halves).new_team().versions
    assert edit.rules[0] == "if warmth < 18 and draught > -1 then heat"
    assert "2. If warmth is below 0, choose heat.\n3. Otherwise, wait." in edit.text
    assert shorter.verdict.before == shorter.verdict.after == 10
    assert len(shorter.rules) == 2
    assert "draught" not in shorter.text


def test_a_strangers_code_needs_trust_both_to_distil_and_to_resume(teacher, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "one"))
    with pytest.raises(RunError, match=r"room\.py:Head.*--trust"):
        coachbox("distill", teacher)
    distill(teacher, "rules", 1, "--trust")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "other"))
    with pytest.raises(RunError, match=r"room\.py:Head.*--trust"):
        coachbox("resume", "rules", "--set=num_iterations=2")


@pytest.mark.parametrize(
    ("env", "said"),
    [
        ({"env_id": "pistonball", "observation": "pixels"}, "it sees pictures"),
        ({"env_id": "duel"}, "a game of several sides"),
    ],
)
def test_what_rules_cannot_play_is_refused_and_leaves_no_run(teacher, env, said):
    saved, _ = last_whole_checkpoint(teacher / "checkpoints")
    config = {"trainer": "ppo", "total_timesteps": 100_000, **env}
    teacher = Path("other.flax_model")
    write_checkpoint(teacher, saved.header.model_copy(update={"config": config}), saved.state)
    with pytest.raises(ConfigError, match=said):
        coachbox("distill", teacher, "--device=cpu")
    assert not Path("runs").exists()
