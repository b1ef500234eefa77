from contextlib import closing

import numpy as np
import pytest
from gymnasium import Env
from gymnasium.spaces import Box

from coachbox.envs import ExternalEnv
from coachbox.trainers.policies.readable import readable_spec
from coachbox.trainers.policies.rules import host_evaluator
from coachbox.trainers.policies.rules.language import as_lines, idle_rules, parse_rules
from coachbox.trainers.policies.rules.numbers import numbers_of
from coachbox.trainers.policies.rules.startup import rule_evaluator
from coachbox.trainers.policies.rules.tuning import Tuner


class Guess(Env):
    """The best action is 0.003 times `big`, less 2 times `small`. The rest does not matter."""

    observation_fields = ("big", "small", "noise", "flag")
    observation_space = Box(-np.inf, np.inf, (4,))
    action_space = Box(-9, 9, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left = 6
        return self.draw(), {}

    def draw(self):
        numbers = self.np_random.uniform(-1, 1, 4)
        self.seen = np.float32([1000 * numbers[0], numbers[1], numbers[2], numbers[3] > 0])
        return self.seen

    def step(self, action):
        miss = action[0] - 0.003 * self.seen[0] + 2 * self.seen[1]
        self.left -= 1
        return self.draw(), -float(miss**2), not self.left, False, {}


@pytest.fixture
def tuner(monkeypatch):
    monkeypatch.setattr(host_evaluator, "_WORTH_WORKERS_SECONDS", np.inf)
    env = ExternalEnv(env_id=f"{__file__}:Guess")
    spec = readable_spec(env)
    with closing(rule_evaluator(env, spec, lambda: None)) as evaluator:
        yield Tuner(evaluator, {"agent": idle_rules(spec)}, ["agent"], seed=0)


def read(tuner, *lines):
    return parse_rules(lines, tuner.evaluator.spec)


def test_numbers_of_any_size_are_tuned_and_then_rounded(tuner):
    tuned = tuner.tuned(read(tuner, "otherwise 0.001 * big + small"), 20_000)
    assert numbers_of(tuned) == pytest.approx([0.003, -2], rel=0.1)
    assert as_lines(tuner.rounded(tuned, 0.05)) == ("otherwise 0.003 * big - 2 * small",)


def test_rounding_goes_only_as_far_as_the_return_allows(tuner):
    rules = read(tuner, "otherwise 0.003 * big - 2 * small + 0.0123")
    assert as_lines(tuner.rounded(rules, 0)) == ("otherwise 0.003 * big - 2 * small",)
    rules = read(tuner, "otherwise 0.00249 * big - 2 * small")
    assert numbers_of(tuner.rounded(rules, 0.01))[0] == 0.0025
    assert numbers_of(tuner.rounded(rules, 100))[0] == 0.002


def test_a_number_near_zero_is_kept_where_zero_would_play_worse(tuner):
    rules = read(tuner, "if flag > -0.00012345 then 0.003 * big - 2 * small", "otherwise 9")
    assert as_lines(tuner.rounded(rules, 0.01))[0].startswith("if flag > -0.00012 then")


def test_a_flags_threshold_is_rounded_too(tuner):
    rules = read(tuner, "if flag > 0.8291438 then 1", "otherwise none")
    assert as_lines(tuner.rounded(rules, 0))[0] == "if flag > 0.8 then 1"


def test_tuning_keeps_to_its_steps_and_leaves_flags_and_first_weights(tuner):
    rules = read(tuner, "if flag > 0.5 and small + noise > 0 then small", "otherwise 0.001 * big")
    tuned = tuner.tuned(rules, 2000)
    assert tuner.evaluator.steps < 4000
    assert as_lines(tuned)[0].startswith("if flag > 0.5 and small ")
    assert tuned != rules


def test_what_earns_nothing_is_dropped(tuner):
    rules = read(
        tuner, "if noise > 5 then 1", "otherwise 0.003 * big - 2 * small + 0.01 * noise * flag"
    )
    assert as_lines(tuner.simplified(rules, 0.01)) == ("otherwise 0.003 * big - 2 * small",)


def test_new_terms_change_nothing_until_they_are_tuned(tuner):
    rules = read(tuner, "otherwise 0.003 * big")
    wider = tuner.widened(rules)
    before, same, after = tuner.returns([rules, wider, tuner.tuned(wider, 20_000)], 16)
    assert same == pytest.approx(before)
    assert after.mean() > before.mean() / 4
