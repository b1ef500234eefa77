from dataclasses import replace
from random import Random

import pytest

from coachbox.envs import ObservationField, Pistonball
from coachbox.trainers.evaluation.episodes import spec_of
from coachbox.trainers.policies.rules.english import as_english, read_english
from coachbox.trainers.policies.rules.language import RuleError, as_lines, idle_rules, parse_rules
from coachbox.trainers.search.mutation import Mutator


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


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["discrete", "continuous"])
@pytest.mark.parametrize("labelled", [True, False])
def test_any_rules_come_back_from_their_english(mode, labelled):
    spec = spec_of(Pistonball(action_mode=mode))
    if not labelled:
        bare = (ObservationField(one.name, "", one.low, one.high) for one in spec.fields)
        spec = replace(spec, fields=tuple(bare))
    random, rules = Random(0), idle_rules(spec)
    mutator = Mutator(spec, 6, random)
    for _ in range(150):
        assert read_english(as_english(rules, spec), spec) == rules
        operators = ("<", ">", "<", ">", "<=", ">=", "==")
        rules = tuple(
            rule._replace(
                when=tuple(c._replace(operator=random.choice(operators)) for c in rule.when)
            )
            for rule in mutator.mutate(rules)
        )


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
    with pytest.raises(RuleError, match="the ball is near"):
        read_english(f"{line}\nOtherwise, go down.", spec)
