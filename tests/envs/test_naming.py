"""Names for an environment's fields and actions, from its attributes or from a config."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml

from coachbox.configs import ConfigError
from coachbox.configs.loading.loader import load_config
from coachbox.envs import CartPole, ExternalEnv
from coachbox.envs.adapters import known
from coachbox.envs.core.words import naming_advice
from coachbox.trainers.evaluation.episodes import spec_of
from coachbox.trainers.policies.readable import readable_spec, with_finite_ranges
from coachbox.trainers.policies.rules.language import as_lines, briefing_of, idle_rules, parse_rules
from coachbox.trainers.policies.rules.table import RulePolicy
from coachbox.trainers.policies.rules.visits import Recorder

DRIFT = f"{Path(__file__).with_name('named_worlds.py')}:Drift"
KNOWN = Path(known.__file__).with_suffix(".yaml")
EXAMPLES = Path(__file__).parents[2] / "examples"


def test_a_config_names_what_a_registered_environment_does_not():
    config = load_config(EXAMPLES / "mountain_car.yaml")
    stored = ExternalEnv.model_validate(config.env.to_dict())
    spec = readable_spec(stored)
    assert [(f.name, round(f.high, 2)) for f in spec.fields] == [
        ("position", 0.6),
        ("velocity", 0.07),
    ]
    assert "flag" in briefing_of(spec).world
    assert as_lines(parse_rules(["if velocity > 0 then right"], spec))[-1] == "otherwise coast"


def test_the_example_names_itself():
    briefing = briefing_of(readable_spec(load_config(EXAMPLES / "greenhouse.yaml").env))
    assert briefing.actions == {"wait": 0, "heat": 1, "vent": 2}
    assert briefing.world.startswith("A greenhouse")


def test_a_config_comes_before_attributes_and_names_become_words():
    spec = readable_spec(ExternalEnv(env_id=DRIFT, action_names=["Go West", "Go East"]))
    assert briefing_of(spec).actions == {"go_west": 0, "go_east": 1}
    assert (spec.fields[0].name, spec.fields[0].description) == ("offset", "metres right of home")


def test_fields_alone_are_enough_for_rules():
    spec = replace(spec_of(CartPole()), briefing=None, action_names=())
    assert as_lines(parse_rules(["if x > 0 then action_1"], spec))[-1] == "otherwise action_0"
    dial = readable_spec(ExternalEnv(env_id="Pendulum-v1", observation_fields=["c", "s", "spin"]))
    assert as_lines(parse_rules(["if spin > 0 then 1.5"], dial))[-1] == "otherwise none"


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"env_id": "MountainCar-v0", "observation_fields": ["x"]}, "2 numbers, not 1"),
        ({"env_id": DRIFT, "action_names": ["a", "b", "c"]}, "2 discrete actions, not 3"),
        ({"env_id": "Blackjack-v1"}, "Box of one axis"),
        ({"env_id": "Taxi-v4"}, "action mask"),
        ({"env_id": DRIFT, "env_kwargs": {"seeded": False}}, "same seed"),
    ],
)
def test_an_unfit_environment_is_told_what_to_change(settings, advice):
    with pytest.raises(ConfigError, match=advice):
        readable_spec(ExternalEnv(**settings))


@pytest.mark.parametrize(
    ("setting", "advice"),
    [
        ("observation_fields=[x, X]", "has x twice"),
        ("action_names=[1, 2, 3]", "a rule would misread"),
        ("observation_fields=x", "should be a list"),
        ("agent_type=rule", "Pistonball's own"),
        ("env_id=navigation", "Train navigation with ppo"),
    ],
)
def test_a_bad_setting_is_refused_with_the_config(setting, advice):
    with pytest.raises(ConfigError, match=advice):
        load_config(EXAMPLES / "mountain_car.yaml", [setting])


def test_an_unbounded_field_gets_the_range_of_random_play():
    spec = spec_of(CartPole())
    x, velocity, *_ = with_finite_ranges(CartPole(), spec).fields
    assert x == spec.fields[0]
    assert -math.inf < velocity.low < -0.5 < 0.5 < velocity.high < 5


def test_an_unknown_vector_gets_numbered_fields_and_advice():
    wrappers = ["gymnasium.wrappers:TimeAwareObservation"]
    spec = readable_spec(ExternalEnv(env_id="MountainCar-v0", wrappers=wrappers))
    assert [field.name for field in spec.fields] == ["field_0", "field_1", "field_2"]
    assert "observation_fields=[NAME" in naming_advice(spec)
    assert naming_advice(readable_spec(ExternalEnv(env_id="MountainCar-v0"))) is None


def test_a_config_that_names_the_fields_keeps_its_numbered_actions():
    spec = readable_spec(ExternalEnv(env_id="MountainCar-v0", observation_fields=["x", "v"]))
    assert as_lines(parse_rules(["if v > 0 then action_2"], spec))[-1] == "otherwise action_0"


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*out of date")
@pytest.mark.parametrize("name", yaml.safe_load(KNOWN.read_text()))
def test_a_known_environment_names_all_that_it_has(extra, name):
    needs = "mpe2" if "mpe/" in name else "mujoco" if "-v5" in name else "Box2D"
    extra(needs)
    spec = readable_spec(ExternalEnv(env_id=f"pettingzoo:{name}" if "mpe/" in name else name))
    briefing = briefing_of(spec)
    assert all(field.description for field in spec.fields)
    assert not [word for word in (*briefing.actions, *briefing.controls) if "action_" in word]
    assert briefing.world.endswith(".")


def test_known_names_follow_the_settings(extra):
    extra("mpe2")
    settings = {"N": 2, "continuous_actions": True}
    spec = spec_of(ExternalEnv(env_id="pettingzoo:mpe/simple_spread-v4", env_kwargs=settings))
    assert [field.name for field in spec.fields][6:9] == [
        "landmark2_dx",
        "landmark2_dy",
        "other1_dx",
    ]
    assert [*briefing_of(spec).controls] == ["unused", "left", "right", "down", "up"]
    assert "'N': 2" in briefing_of(spec).world


@pytest.mark.parametrize(
    ("env_id", "action", "field", "sign"),
    [
        ("LunarLander-v3", "turn_left", "spin", 1),
        ("LunarLander-v3", "main", "vy", 1),
        ("LunarLanderContinuous-v3", "0, 1", "spin", -1),
        ("Acrobot-v1", "positive", "spin2", 1),
        ("Pendulum-v1", "2", "spin", 1),
        ("InvertedPendulum-v5", "1", "spin", -1),
        ("pettingzoo:mpe/simple-v3", "up", "landmark_dy", -1),
    ],
)
def test_a_named_action_does_what_its_description_says(extra, env_id, action, field, sign):
    for module in ("Box2D", "mujoco", "mpe2"):
        extra(module)
    env = ExternalEnv(env_id=env_id, max_steps=3)
    spec = spec_of(env)

    def last_value(rules):
        visits = Recorder(RulePolicy([rules], spec), np.array([True])).record(
            env, spec, [0], lambda: None
        )
        return visits.product([field])[-1]

    acting = parse_rules([f"otherwise {action}"], spec)
    assert np.sign(last_value(acting) - last_value(idle_rules(spec))) == sign
