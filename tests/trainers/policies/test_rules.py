import operator
from dataclasses import replace
from math import prod
from random import Random

import jax
import numpy as np
import pytest

from coachbox.envs import ExternalEnv, Pistonball, create_env
from coachbox.trainers.evaluation.episodes import spec_of
from coachbox.trainers.policies import evaluate, play_episodes
from coachbox.trainers.policies.rules import host_evaluator
from coachbox.trainers.policies.rules.english import as_english, read_english
from coachbox.trainers.policies.rules.evaluators import training_seeds
from coachbox.trainers.policies.rules.language import (
    OPERATORS,
    RuleError,
    action_sums,
    as_lines,
    idle_rules,
    parse_rules,
)
from coachbox.trainers.policies.rules.python import as_python
from coachbox.trainers.policies.rules.startup import rule_evaluator
from coachbox.trainers.policies.rules.table import RulePolicy, RuleTable
from coachbox.trainers.policies.rules.visits import Visits
from support.random_rules import random_rules, wide_spec

SMALL = Pistonball(num_pistons=8, max_cycles=24)
SPEC = create_env(SMALL).spec
GOOD = parse_rules(["if ball_dx < -15 then up", "otherwise down"], SPEC)
COMPARE = dict(
    zip(OPERATORS, [operator.lt, operator.le, operator.gt, operator.ge, operator.eq], strict=True)
)


def by_the_book(rules, now, before, spec):
    """The deciding rule's place and its action, worked out term by term."""
    values = {field.name: now[n] for n, field in enumerate(spec.fields)}
    values |= {f"change({field.name})": now[n] - before[n] for n, field in enumerate(spec.fields)}

    def total(terms):
        return sum(weight * prod(values[one] for one in factors) for weight, factors in terms)

    holds = [all(COMPARE[test](total(a), total(b)) for a, test, b in rule.when) for rule in rules]
    numbers = [*map(total, action_sums(rules[holds.index(True)].action, spec))]
    return holds.index(True), np.clip(
        numbers, -2, 2
    ).tolist() if spec.action_space.shape else numbers[0]


@pytest.mark.parametrize("dimensions", [0, 1, 3])
def test_numpy_jax_and_the_exported_function_decide_as_the_rules_read_even_on_an_edge(dimensions):
    random, spec = Random(0), wide_spec(dimensions)
    compiled = jax.jit(lambda table, now, before: table.act(now, before, spec))
    for _ in range(20):
        team = [random_rules(random, spec) for _ in range(2)]
        assert [parse_rules(as_lines(rules), spec) for rules in team] == team
        shape = (2, 20, 2, len(spec.fields))
        now, before = np.float32(random.choices([-1, -0.5, 0, 1], k=prod(shape))).reshape(shape)
        book = [
            [by_the_book(*one, spec) for one in zip(team, *rows, strict=True)]
            for rows in zip(now.tolist(), before.tolist(), strict=True)
        ]
        fired, actions = ([[one[part] for one in row] for row in book] for part in range(2))
        table = RuleTable.of(team, spec, (12, 48, 400, 2))
        assert table.fired(now, before).tolist() == fired
        assert table.act(now, before, spec).tolist() == actions
        assert compiled(table, now, before).tolist() == actions
        assert RuleTable.of(team, spec).act(now, before, spec).tolist() == actions

        source, names = as_python(team, spec), {"__builtins__": {"min": min, "max": max}}
        exec(source, names)
        exported = [
            [
                names["act"](seen, last, agent=n)
                for n, (seen, last) in enumerate(zip(*rows, strict=True))
            ]
            for rows in zip(now.tolist(), before.tolist(), strict=True)
        ]
        assert exported == actions
        visits = Visits(spec, np.hstack([now[:, 0], now[:, 0] - before[:, 0]]), np.zeros((20, 1)))
        assert visits.fired(team[0]).tolist() == [row[0] for row in fired]


def test_a_threshold_is_met_exactly_and_an_infinite_field_spoils_no_other_rule():
    rules = parse_rules(["if ball_dx < 0.1 then up", "if height <= 0.1 then down"], SPEC)
    names = [field.name for field in SPEC.fields]
    seen = np.zeros((3, 1, 10), np.float32)
    seen[:, 0, names.index("ball_dx")] = [0.1, np.nextafter(np.float32(0.1), np.float32(0)), np.inf]
    seen[:, 0, names.index("height")] = 0.1
    assert RuleTable.of([rules], SPEC).fired(seen, np.ones_like(seen)).ravel().tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (
            "if a+.5*b-2e-1*c*c>-1 then [a, 1, -b]",
            "if a + 0.5 * b - 0.2 * c * c > -1 then a, 1, -b",
        ),
        ("if b*3 + -a^2 <= c² then none", "if 3 * b - a * a <= c * c then none"),
        (
            "if Change( A )\N{MULTIPLICATION SIGN}2 = b**3 then 0,0,c.",
            "if 2 * change(a) == b * b * b then 0, 0, c",
        ),
    ],
)
def test_sums_are_read_as_people_type_them(typed, meant):
    assert as_lines(parse_rules([typed], wide_spec(3)))[0] == meant


def test_rules_are_read_as_people_type_them():
    typed = ["# mine", "", "1. IF Ball_dx≤\N{MINUS SIGN}15 AND index = 3,  then Up.  # lift"]
    assert as_lines(parse_rules(typed, SPEC)) == (
        "if ball_dx <= -15 and index == 3 then up",
        "otherwise stay",
    )


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "no rules"),
        (["go up"], "should read"),
        (["if ball_d < 1 then up"], "Did you mean ball_dx"),
        (["if 1 < height < 2 then up"], "should compare two sums"),
        (["if abs(height) < 2 then up"], "other functions"),
        (["if height / 2 < 2 then up"], "divisions"),
        (["if height + < 2 then up"], "should be a sum"),
        (["if height^3 * index < 2 then up"], "more than 3 fields"),
        (["if change(hight) < 2 then up"], "Did you mean height"),
        (["if height * 10^3 < 2 then up"], "should be a sum"),
        (["if height != 2 then up"], "by one of <"),
        (["if 1 < 2 then up"], "no field"),
        (["if height < nan then up"], "ordinary number"),
        (["otherwise 0.5"], "one of down, stay, up"),
        (["otherwise up", "otherwise down"], "never apply"),
        (["if height < 1 then up"] * 12, "at most 12"),
    ],
)
def test_a_bad_rule_is_named(lines, message):
    with pytest.raises(RuleError, match=message):
        parse_rules(lines, SPEC)


def test_continuous_actions_may_be_numbers_within_their_range():
    spec = create_env(Pistonball(num_pistons=2, action_mode="continuous")).spec
    rules = parse_rules(["if index > 0 then 0.5", "otherwise down"], spec)
    seen = np.zeros((2, 10), np.float32)
    seen[1, -1] = 1
    assert RuleTable.of([rules] * 2, spec).act(seen, seen, spec).tolist() == [[-1], [0.5]]
    with pytest.raises(RuleError, match="from -1 to 1"):
        parse_rules(["otherwise 2"], spec)


@pytest.mark.parametrize(
    ("line", "now", "before"),
    [
        ("if change(a) < 0 then action_1", np.uint8([3, 0]), np.uint8([5, 0])),
        ("if a * b - 300 * a < -5000 then action_1", np.uint8([20, 20]), np.uint8([0, 0])),
        ("if a > 0 then action_1", np.float32([1, np.nan]), np.float32([1, np.nan])),
    ],
)
def test_whole_numbers_do_not_wrap_and_a_missing_value_spoils_no_other_rule(line, now, before):
    spec, names = wide_spec(0, 2), {}
    rules = parse_rules([line, "if b > 0 then action_2"], spec)
    exec(as_python([rules], spec), names)
    assert names["act"](now, before) == 1
    assert RuleTable.of([rules], spec).act(now[None], before[None], spec).tolist() == [1]


def test_a_field_that_is_named_like_an_action_stays_a_field():
    spec = wide_spec(1, 1)
    spec = replace(spec, fields=(replace(spec.fields[0], name="highest"),))
    rules = parse_rules(["otherwise 1 * highest"], spec)
    assert (
        parse_rules(as_lines(rules), spec) == read_english(as_english(rules, spec), spec) == rules
    )
    assert rules != parse_rules(["otherwise highest"], spec)


def test_an_action_needs_a_sum_for_each_dimension():
    with pytest.raises(RuleError, match="3 sums with commas"):
        parse_rules(["otherwise a, b"], wide_spec(3))


@pytest.mark.slow
def test_the_twin_agrees_with_the_original_and_compiles_once():
    evaluator, still = rule_evaluator(SMALL, SPEC, lambda: None), idle_rules(SPEC)
    late = parse_rules(["if ball_dx - 3 * change(ball_dx) < -15 then up", "otherwise down"], SPEC)
    good, stalled, other = evaluator.returns([[GOOD] * 8, [still] * 8, [late] * 8], 1, 32)
    for rules, returns in ((GOOD, good), (late, other)):
        played = play_episodes(lambda spec, r=rules: RulePolicy([r] * 8, spec), SMALL, range(32))
        assert returns.mean() == pytest.approx(evaluate(played).mean_return, abs=8)
    assert stalled.mean() < 30 < good.mean()
    assert (good == evaluator.returns([[GOOD] * 8], 1, 32)[0]).all()
    assert (good != evaluator.returns([[GOOD] * 8], 200, 32)[0]).any()
    assert evaluator._program._cache_size() == 1

    credit = evaluator.credit([*[GOOD] * 3, still, *[GOOD] * 4], 1, 32)
    assert credit[3] == 0
    assert credit.max() > 5


@pytest.mark.slow
def test_workers_give_the_returns_that_the_policy_earns(monkeypatch):
    env = ExternalEnv(env_id="CartPole-v1", max_steps=60)
    spec = spec_of(env)
    lines = ["if change(angle) > 0 then right", "if x + angle > 0 then right", "otherwise left"]
    teams = [[parse_rules(lines[first:], spec)] for first in range(3)]
    expected = [
        [
            episode.total_return
            for episode in play_episodes(
                lambda spec, t=team: RulePolicy(t, spec), env, training_seeds(4, 13)
            )
        ]
        for team in teams
    ]
    evaluator = rule_evaluator(env, spec, lambda: None)
    assert evaluator.returns(teams, 4, 13).tolist() == expected
    monkeypatch.setattr(host_evaluator, "_WORTH_WORKERS_SECONDS", 0)
    evaluator._workers = 3
    assert evaluator.returns(teams, 4, 13).tolist() == expected
    assert evaluator._pool.num_envs == 3
    assert evaluator.steps == 2 * np.sum(expected)
    evaluator.close()
    assert evaluator._pool.closed
