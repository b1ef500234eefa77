"""The public classes, one at a time."""

import json
from pathlib import Path

import imageio.v3 as imageio
import numpy as np
import pytest

from coachbox.configs import ConfigError, load_config
from coachbox.llm import OverBudgetError
from coachbox.trainers import textgrad as api
from coachbox.trainers.errors import TrainingError
from coachbox.trainers.textgrad.team.episodes.transcript import _short

TEAM = [f"piston_{n}" for n in range(8)]
LONG = " ".join(f"word{n}" for n in range(60))


@pytest.fixture
def model(script, settings):
    return settings["llm_config"]


@pytest.mark.slow
def test_the_trainer_makes_its_own_run_and_goes_an_iteration_at_a_time(script, settings):
    trainer = api.MonteCarloTrainer(api.TrainingConfig(**settings | {"num_iterations": 3}))
    first = trainer.train_one_iteration(0)
    assert first["avg_reward"] == pytest.approx(np.mean(first["rewards"]))
    assert trainer.train_one_iteration(0)["avg_reward"] < 30
    with pytest.raises(ConfigError, match="has no iteration_9"):
        trainer.train_one_iteration(9)
    history = trainer.train_full()
    assert history[0] == first
    assert [stats["avg_reward"] > 80 for stats in history] == [False, False, True]
    server = script.server
    assert sum(s["total_tokens"] for s in history) == server.input_tokens + server.output_tokens
    assert len(list(Path("runs").iterdir())) == 1


def test_the_trainer_keeps_to_its_budget_in_python_too(script, settings):
    trainer = api.MonteCarloTrainer(api.TrainingConfig(**settings, budget_tokens=10))
    with pytest.raises(OverBudgetError):
        trainer.train_one_iteration(0)
    assert trainer.train_full() == []
    assert not script.server.requests


def test_a_config_has_the_originals_defaults_and_reads_its_files():
    config = api.TrainingConfig(exp_name="x", paradigm="independent", policy_path=Path("p.json"))
    defaults = (config.num_iterations, config.trajectories_per_iteration, config.model)
    assert defaults == (5, 3, "gpt-6-luna")
    assert (config.num_pistons, config.max_cycles, config.agent_type) == (20, 125, "llm")

    original = {
        "exp_name": "theirs",
        "paradigm": "central_global",
        "num_pistons": 10,
        "llm_config": {"name": "n", "model_string": "m", "base_url": None, "api_key": "sk-secret"},
        "episode_llm_config": None,
        "textgrad_llm_config": "gpt-6.2-sol",
        "frame_size": [64, 64],
        "stack_size": 4,
        "continuous": True,
        "rule_k": 0.2,
        "rule_tau": 3,
        "log_level": "info",
        "start_iteration": 0,
    }
    Path("theirs.json").write_text(json.dumps(original))
    config = api.TrainingConfig.from_json("theirs.json")
    assert config == load_config("theirs.json")
    assert config.action_mode == "continuous"
    assert config.get_episode_llm_config().get_api_key() == "sk-secret"
    assert config.get_textgrad_llm_config().model_string == "gpt-6.2-sol"
    config.to_json("out/ours.json")
    assert "sk-secret" not in Path("out/ours.json").read_text()
    assert api.TrainingConfig.from_json("out/ours.json").to_dict() == config.to_dict()


def test_a_text_and_its_opposite_behave_in_opposite_ways(script, model):
    generator = api.EpisodeGenerator(8, 24, "compiled", llm_config=model)
    first_moves = []
    for text in script.GOOD, script.OPPOSITE:
        [episode] = generator.generate_episodes(1, 0, dict.fromkeys(TEAM, text), save_gif=False)
        first_moves.append(list(episode["transitions"][0]["actions"].values()))
    assert set(zip(*first_moves, strict=True)) == {("up", "down"), ("down", "up")}


def test_only_the_reply_decides_the_rules_and_a_bad_one_gets_one_more_try(script, model):
    answers = iter([script.rules("up", "down", field="ball_dxx"), script.rules("down", 1, "index")])
    script.answers["compiler"] = lambda _: next(answers, "def act(): ...")
    generator = api.EpisodeGenerator(8, 24, "compiled", llm_config=model)
    rules = generator.rules(dict.fromkeys(TEAM, script.GOOD))[0]
    assert list(map(str, rules)) == ["if index < -15 then down", "otherwise stay"]
    assert "Did you mean ball_dx?" in script.asked("compiler")[1]
    with pytest.raises(TrainingError, match="could not be compiled"):
        generator.rules(dict.fromkeys(TEAM, "Another."))


@pytest.mark.slow
def test_episodes_are_seeded_by_iteration_whether_parallel_or_not():
    generator = api.EpisodeGenerator(num_pistons=8, max_cycles=10)
    together = generator.generate_episodes(3, 0, save_gif=False)
    assert together == generator.generate_episodes(3, 0, parallel=False, save_gif=False)
    [later] = generator.generate_episodes(1, 1)
    assert len({episode["seed"] for episode in [*together, later]}) == 4
    assert later["total_reward"] == pytest.approx(sum(t["reward"] for t in later["transitions"]))
    assert len(imageio.imread(later["gif_path"])) > 1

    metrics = generator.evaluate_policy(num_episodes=2, save_dir="scores")
    assert json.loads(Path("scores/evaluation.json").read_text()) == metrics
    reward, _, path = generator.render_single_episode(save_path="one.gif", fps=20)
    assert reward == metrics["rewards"][0]
    assert imageio.immeta(path)["duration"] == 50


def test_above_temperature_zero_every_decision_is_a_call(script, settings):
    config = api.TrainingConfig(agent_type="llm", num_pistons=4, max_cycles=3, actor_temperature=1)
    api.EpisodeGenerator(llm_config=settings["llm_config"], config=config).evaluate_policy()
    assert script.server.calls == 12


def test_the_optimizer_shows_whole_texts_and_leaves_alone_what_has_no_gradient(script, model):
    from coachbox.trainers.textgrad.graph import tg as textgrad

    optimizer = api.PolicyOptimizer(llm_config=model)
    variables = list(
        optimizer.initialize_policies({"piston_0": LONG, "piston_1": "Wait."}).values()
    )
    assert all(isinstance(one, textgrad.Variable) and one.requires_grad for one in variables)
    optimizer.accumulate_gradients(variables[:1], "You are the critic. {Judge} it.")
    assert optimizer.optimize_step(variables) == [script.GOOD, "Wait."]
    assert LONG in script.asked("backward")[0].rpartition("<VARIABLE>")[2]
    assert f"<VARIABLE> {LONG} </VARIABLE>" in script.asked("optimizer")[0]
    assert not variables[0].gradients
    assert textgrad.singleton_backward_engine.get_engine() is None


@pytest.mark.parametrize(
    ("reply", "finish", "outcome"),
    [
        ("No tags.", "stop", "Old."),
        ("<IMPROVED_VARIABLE> </IMPROVED_VARIABLE>", "stop", "Old."),
        ("<IMPROVED_VARIABLE>{the improved variable}</IMPROVED_VARIABLE>", "stop", "Old."),
        ("<IMPROVED_VARIABLE>Rise when", "stop", "Old."),
        ("<IMPROVED_VARIABLE>Draft.</IMPROVED_VARIABLE> But then", "length", "Old."),
        ("<think><IMPROVED_VARIABLE>Draft.</IMPROVED_VARIABLE></think>Unsure.", "stop", "Old."),
        ("Use <IMPROVED_VARIABLE>. <IMPROVED_VARIABLE>New.</IMPROVED_VARIABLE>", "stop", "New."),
    ],
)
def test_only_a_whole_final_rewrite_is_taken(script, model, reply, finish, outcome):
    script.answers["optimizer"] = script.server.Completion(reply, finish)
    optimizer = api.PolicyOptimizer(llm_config=model)
    [variable] = optimizer.initialize_policies({"piston_0": "Old."}).values()
    optimizer.add_gradient(variable, "Do better.")
    assert optimizer.optimize_step([variable]) == [outcome]


def test_a_long_episode_is_sampled_with_its_turning_point():
    steps = [{"timestep": t, "reward": 1 if t <= 44 else -1, "actions": {}} for t in range(125)]
    text = api.TrajectoryFormatter.format_trajectory({"total_reward": -35, "transitions": steps})
    shown = [int(line.split()[1][:-1]) for line in text.splitlines()[2:]]
    assert shown == sorted({*range(0, 125, 10), *range(41, 47), 124})


def test_a_value_is_never_rounded_onto_a_rules_edge():
    assert [_short(value, [-15]) for value in (-15.004, -14.96, -15, -20.04)] == [
        -15.004,
        -14.96,
        -15,
        -20,
    ]


def test_prompts_can_be_replaced_and_mistakes_in_them_are_named():
    Path("mine").mkdir()
    file = Path("mine/independent.json")
    file.write_text(json.dumps({"prompt": "Judge $agent for $5 on {this}: $trajectory"}))
    evaluator = api.ParadigmEvaluator("independent", prompts_dir="mine")
    assert (
        evaluator.create_evaluation_prompt("T", "piston_2") == "Judge piston_2 for $5 on {this}: T"
    )
    with pytest.raises(ValueError, match="needs an agent_id"):
        evaluator.create_evaluation_prompt("T")
    assert "12 pistons" in api.ParadigmEvaluator(
        "central_global", 12, "mine"
    ).create_evaluation_prompt("T")
    file.write_text(json.dumps({"prompt": "$trajectry"}))
    with pytest.raises(ConfigError, match=r"independent\.json.*Did you mean trajectory"):
        api.ParadigmEvaluator("independent", prompts_dir="mine")


def test_the_policy_file_only_grows_and_keeps_what_else_it_holds():
    old = {"team_policy": {"policy": "Together."}, "training_stats": None}
    stored = {"current_iteration": 0, "note": "mine", "policies": {"iteration_0": old}}
    Path("p.json").write_bytes(json.dumps(stored).encode("utf-16"))
    manager = api.PolicyManager("p.json", num_agents=3)
    manager.save_updated_policies({"piston_1": "Alone."}, {"avg_reward": 2})

    manager = api.PolicyManager("p.json", num_agents=3)
    assert list(manager.get_current_policies().values()) == ["Together.", "Alone.", "Together."]
    assert set(manager.load_specific_iteration(0).values()) == {"Together."}
    assert manager.get_training_history() == [{"avg_reward": 2}]
    written = json.loads(Path("p.json").read_text())
    assert written["note"] == "mine"
    assert written["policies"]["iteration_1"]["agent_policies"]["piston_1"] == {"policy": "Alone."}
    with pytest.raises(ConfigError, match="team of 4 also has piston_3"):
        api.PolicyManager("p.json", num_agents=4).get_current_policies()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not a policy file"),
        ('{"policies": {', "is not valid JSON"),
        ('{"policies": {"iteration_0": 3}}', "should hold agent_policies"),
        (
            '{"policies": {"iteration_0": {"agent_policies": {"piston_0": {}}}}}',
            "should have a policy",
        ),
        ('{"current_iteration": 2, "policies": {"iteration_0": {}}}', "has no iteration_2"),
    ],
)
def test_a_bad_policy_file_is_named_and_left_as_it_is(text, message):
    Path("p.json").write_text(text)
    with pytest.raises(ConfigError, match=f"p.json.*{message}"):
        api.PolicyManager("p.json").get_current_policies()
    assert Path("p.json").read_text() == text
