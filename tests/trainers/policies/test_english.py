from dataclasses import replace
from random import Random

import pytest

from coachbox.envs import Pistonball
from coachbox.trainers.evaluation.episodes import spec_of
from coachbox.trainers.policies.rules.english import as_english, is_english, read_english
from coachbox.trainers.policies.rules.language import RuleError, as_lines, idle_rules, parse_rules
from coachbox.trainers.search.mutation import Mutator
from support.random_rules import random_rules, wide_spec


@pytest.fixture(scope="module")
def spec():
    return spec_of(Pistonball())


def test_rules_read_as_sentences_with_the_meaning_of_each_word(spec):
    lines = ["if ball_dx > -60 and ball_dx < -15 then up", "if height >= 8 then down"]
    text = as_english(parse_rules(lines, spec), spec).splitlines()
    assert text[2:5] == [
        "1. If the ball's offset from me is between -60 and -15 px, go up.",
        "2. If my height is at least 8 px, go down.",
        "3. Otherwise, stay.",
    ]
    assert text[-1] == "- my height (height): my height in px"


def test_sums_changes_and_several_dimensions_read_as_sentences():
    spec = wide_spec(2)
    rules = parse_rules(["if a - 0.5 * b * c > change(a) then -b + 1, 0"], spec)
    assert as_english(rules, spec).splitlines()[2] == (
        "1. If a minus 0.5 times b times c is above the change in a, set action_0 to -1 times b "
        "plus 1; action_1 to 0."
    )
    typed = "If a - 0.5 * b * c is above change(a), set action_1 to 0 and action_0 to -b plus 1"
    assert read_english(typed, spec) == rules
    with pytest.raises(RuleError, match="each of these once: action_0, action_1"):
        read_english("Always set action_0 to 1.", spec)


@pytest.mark.parametrize("kind", ["discrete", "continuous", 0, 1, 3])
def test_any_rules_come_back_from_their_english(kind):
    spec = wide_spec(kind) if kind in (0, 1, 3) else spec_of(Pistonball(action_mode=kind))
    random, rules = Random(0), idle_rules(spec)
    mutator = Mutator(spec, 6, random)
    for _ in range(100):
        for one in (rules, random_rules(random, spec)):
            text = as_english(one, spec)
            assert is_english(text)
            assert read_english(text, spec) == one
        rules = mutator.mutate(rules)


def test_a_glossary_written_for_other_settings_is_still_passed_over(spec):
    rules = parse_rules(["if height > 8 then down"], spec)
    assert read_english(f"{as_english(rules, spec)}, from 0 to 90", spec) == rules


def test_a_person_may_mix_sentences_and_rules(spec):
    text = "if my height is above 40px, choose down\nif ball_dx < -15 then up  # Mine.\nelse stay."
    assert as_lines(read_english(text, spec)) == (
        "if height > 40 then down",
        "if ball_dx < -15 then up",
        "otherwise stay",
    )


@pytest.mark.parametrize("line", ["Rise when the ball is near.", "If the ball is near, go up."])
def test_a_sentence_that_the_rules_could_not_follow_is_refused(spec, line):
    with pytest.raises(RuleError, match="the ball"):
        read_english(f"{line}\nOtherwise, go down.", spec)


@pytest.mark.parametrize("name", ["is", "above", "below", "between"])
def test_a_field_may_be_named_like_a_word_of_the_sentence(name):
    spec = wide_spec(0)
    fields = (replace(spec.fields[0], name=name, label=""), replace(spec.fields[1], name="x"))
    spec = replace(spec, fields=fields)
    action = idle_rules(spec)[0].action
    lines = [
        f"if {name} > 1 and {name} + 2 * {name} * x < x - {name} - 3 then {action}",
        f"if x > {name} + 1 and x + {name} + x * x < 2 then {action}",
        f"otherwise {action}",
    ]
    rules = parse_rules(lines, spec)
    assert read_english(as_english(rules, spec), spec) == rules
    assert read_english("\n".join(lines), spec) == rules
