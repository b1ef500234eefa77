"""Names for an environment's fields and actions, from its attributes or from a config."""

import math
from dataclasses import replace
from pathlib import Path

import pytest

from coachbox.configs import ConfigError
from coachbox.configs.loading.loader import load_config
from coachbox.envs import CartPole, ExternalEnv
from coachbox.trainers.evaluation.episodes import spec_of
from coachbox.trainers.policies.readable import readable_spec, with_finite_ranges
from coachbox.trainers.policies.rules.language import as_lines, briefing_of, parse_rules

DRIFT = f"{Path(__file__).with_name('named_worlds.py')}:Drift"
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
        ({"env_id": "MountainCar-v0"}, "each of the 2 numbers.*Add observation_fields"),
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
