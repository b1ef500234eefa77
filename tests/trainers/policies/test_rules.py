import operator
from random import Random

import jax
import numpy as np
import pytest

from coachbox.envs import Pistonball, create_env
from coachbox.trainers.policies import evaluate, play_episodes
from coachbox.trainers.policies.rules.evaluators import JaxRuleEvaluator
from coachbox.trainers.policies.rules.language import (
    OPERATORS,
    Condition,
    Rule,
    RuleError,
    as_lines,
    idle_rules,
    parse_rules,
)
from coachbox.trainers.policies.rules.table import RulePolicy, RuleTable

SMALL = Pistonball(num_pistons=8, max_cycles=24)
TWIN = create_env(SMALL)
SPEC = TWIN.spec
GOOD = parse_rules(["if ball_dx < -15 then up", "otherwise down"], SPEC)
COMPARE = dict(
    zip(OPERATORS, [operator.lt, operator.le, operator.gt, operator.ge, operator.eq], strict=True)
)


def random_rules(random):
    def condition():
        return Condition(
            random.choice(SPEC.fields[:3]).name, random.choice(OPERATORS), random.randint(-1, 1)
        )

    actions = list(SPEC.briefing.actions)
    whens = [
        tuple(condition() for _ in range(random.randint(1, 4)))
        for _ in range(random.randint(0, 11))
    ]
    return tuple(Rule(when, random.choice(actions)) for when in [*whens, ()])


def test_tables_decide_as_the_rules_read_in_numpy_and_in_jax_even_on_an_edge():
    random, names = Random(0), [field.name for field in SPEC.fields]
    compiled = jax.jit(lambda table, seen: table.act(seen, SPEC))
    for _ in range(30):
        team = [random_rules(random) for _ in range(8)]
        assert [parse_rules(as_lines(rules), SPEC) for rules in team] == team
        seen = np.float32(random.choices([-1, -0.5, 0, 1e-6, 1], k=20 * 8 * 10)).reshape(20, 8, 10)
        fired = [
            [
                next(
                    place
                    for place, rule in enumerate(rules)
                    if all(COMPARE[op](own[names.index(f)], value) for f, op, value in rule.when)
                )
                for rules, own in zip(team, row, strict=True)
            ]
            for row in seen
        ]
        actions = [
            [SPEC.briefing.actions[team[a][n].action] for a, n in enumerate(row)] for row in fired
        ]
        table = RuleTable.of(team, SPEC)
        assert table.fired(seen).tolist() == fired
        assert table.act(seen, SPEC).tolist() == compiled(table, seen).tolist() == actions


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
        (["if height < left_height then up"], "and a number"),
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
    assert RuleTable.of([rules] * 2, spec).act(seen, spec).tolist() == [[-1], [0.5]]
    with pytest.raises(RuleError, match="from -1 to 1"):
        parse_rules(["otherwise 2"], spec)


@pytest.mark.slow
def test_the_arena_agrees_with_the_original_and_compiles_once():
    evaluator, still = JaxRuleEvaluator(TWIN, 32), idle_rules(SPEC)
    good, again, stalled = evaluator.returns([[GOOD] * 8, [GOOD] * 8, [still] * 8], seed=1)
    real = evaluate(play_episodes(lambda spec: RulePolicy([GOOD] * 8, spec), SMALL, range(32)))
    assert good.mean() == pytest.approx(real.mean_return, abs=3)
    assert stalled.mean() < 30 < good.mean()
    assert (good == again).all()
    assert (good != evaluator.returns([[GOOD] * 8], seed=2)[0]).any()

    credit = evaluator.credit([*[GOOD] * 3, still, *[GOOD] * 4], seed=1)
    assert credit[3] == 0
    assert credit.max() > 5
    assert evaluator._play._cache_size() == 1
