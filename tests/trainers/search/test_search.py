import json
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pytest

from coachbox.envs import Pistonball, create_env
from coachbox.runlog import Follower
from coachbox.runlog.records.team import Rewrite
from coachbox.runlog.steering import commands
from coachbox.runlog.storage.checkpoints import last_whole_checkpoint, write_checkpoint
from coachbox.trainers.evaluation.episodes import spec_of
from coachbox.trainers.policies import load_policy
from coachbox.trainers.policies.rules.language import (
    as_lines,
    checked_rules,
    idle_rules,
    parse_rules,
)
from coachbox.trainers.policies.rules.visits import Recorder
from coachbox.trainers.search.mutation import Mutator
from support.random_rules import wide_spec

SMALL = (
    "{extends: pistonball-search, device: cpu, num_pistons: 8, max_cycles: 24, score_episodes: 8, "
    "tune_steps: 10000, condition_cost: 0}"
)


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["discrete", "continuous"])
def test_mutations_are_valid_and_cover_every_field_and_its_range(mode):
    spec = create_env(Pistonball(action_mode=mode)).spec
    mutator, rules, drawn = Mutator(spec, 6, Random(0)), idle_rules(spec), []
    for _ in range(4000):
        rules = mutator.mutate(rules)
        assert len(rules) <= 6
        assert checked_rules(rules, spec) == parse_rules(as_lines(rules), spec) == rules
        drawn += filter(None, (one.threshold for rule in rules for one in rule.when))
    for field in spec.fields:
        values = [value for name, value in drawn if name == field.name]
        margin = max(field.step, (field.high - field.low) / 10)
        assert min(values) <= field.low + margin
        assert max(values) >= field.high - margin


def test_the_search_learns_from_stillness_and_resumes_to_the_same_rules(shell, until):
    Path("small.yaml").write_text(SMALL)
    end = shell.lines("train", "small.yaml", "--run-name", "whole", "--set", "num_iterations=6")[-1]
    assert end["baseline_score"] < 30 < 80 < end["score"]
    assert "llm_calls" not in end
    team = Follower(shell.open("whole")).new_team()
    assert team.versions[0].rules == ("otherwise stay",)
    assert all(version.verdict.kept for version in team.versions[1:])
    assert shell.lines("eval", "whole", "--episodes", "8")[-1]["mean_return"] > 80

    shell.run("train", "small.yaml", "--run-name", "halves", "--set", "num_iterations=2")
    shell.run("resume", "halves", "--set", "num_iterations=6")
    assert Follower(shell.open("halves")).new_team() == team

    exported = {}
    shell.run("export", "whole", "--out", "out")
    exec(Path("out/policy.py").read_text(), exported)
    policy = load_policy("whole")
    visits = Recorder(policy.create(spec := spec_of(policy.env)), np.ones(8, bool)).record(
        policy.env, spec, [0], lambda: None
    )
    now, change = np.split(visits.inputs, 2, axis=1)
    assert [*map(exported["act"], now, now - change)] == visits.actions[:, 0].tolist()
    assert len(set(visits.actions[:, 0])) > 1

    run, first = shell.open("halves"), ("piston_0",)
    commands.send(run, Rewrite(agents=first, text="jump").as_command())
    commands.send(run, Rewrite(agents=first, text="if height > 8 then down").as_command())
    assert (
        "Refused to edit: `jump` should read"
        in shell.run("resume", "halves", "--set", "num_iterations=8").stdout
    )
    [edit] = [v for v in Follower(run).new_team().versions if v.source == "edit"]
    assert edit.rules == ("if height > 8 then down", "otherwise stay")


def test_a_search_ends_when_it_stops_gaining_and_goes_on_with_more_patience(shell):
    Path("flat.yaml").write_text(
        "{trainer: search, env_id: MountainCar-v0, max_steps: 3, candidates: 4, gate_episodes: 32, "
        "patience: 2, score_episodes: 2}"
    )
    done = shell.run("train", "flat.yaml", "--run-name", "r", "--no-tui")
    assert "Nothing has been kept for 2 rounds" in done.stdout
    assert "finished at round 2" in done.stdout
    assert shell.lines("resume", "r", "--set", "patience=4")[-1]["steps"] == 4


def test_no_round_starts_past_the_limit_on_steps_even_after_a_resume(shell):
    Path("flat.yaml").write_text(
        "{trainer: search, env_id: MountainCar-v0, max_steps: 3, candidates: 4, gate_episodes: 32, "
        "max_env_steps: 1, score_episodes: 2}"
    )
    done = shell.run("train", "flat.yaml", "--run-name", "r", "--no-tui")
    assert "Training ends at max_env_steps" in done.stdout
    assert "finished at round 1" in done.stdout
    assert shell.lines("resume", "r", "--set", "max_env_steps=2")[-1]["steps"] == 1
    more = ("--set", "max_env_steps=null", "--set", "num_iterations=3")
    assert shell.lines("resume", "r", *more)[-1]["steps"] == 3


def test_rules_give_way_to_a_lower_max_rules(shell):
    Path("small.yaml").write_text(SMALL)
    shell.run("train", "small.yaml", "--run-name", "r", "--set", "num_iterations=1")
    saved, _ = last_whole_checkpoint(shell.open("r").checkpoints)
    state = json.loads(saved.state)
    state["team"]["versions"][-1]["rules"] = ["if index > 5 then stay"] * 2 + ["otherwise up"]
    write_checkpoint(saved.path, saved.header, json.dumps(state).encode())
    shell.run("resume", "r", "--set", "num_iterations=2", "--set", "max_rules=2")
    assert len(Follower(shell.open("r")).new_team().versions[-1].rules) <= 2


def test_a_constant_field_is_no_obstacle():
    spec = wide_spec(1, 1)
    spec = replace(spec, fields=(replace(spec.fields[0], low=1, high=1),))
    mutator = Mutator(spec, 6, Random(0))
    assert all(checked_rules(mutator.mutate(idle_rules(spec)), spec) for _ in range(200))
