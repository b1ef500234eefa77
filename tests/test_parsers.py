"""Seeded properties of our parsers: what is written comes back, and nothing else ever crashes."""

import json
import math
from fractions import Fraction
from pathlib import Path
from random import Random

import pytest
import yaml

from coachbox.configs import ConfigError, Pistonball, load_config
from coachbox.configs.durations import parse_duration
from coachbox.configs.loading.json_text import parse_json
from coachbox.configs.loading.layers import assignment_layer
from coachbox.configs.loading.loader import checked_config, file_layers, resolve
from coachbox.configs.loading.reading import as_text
from coachbox.configs.loading.yaml_text import parse_yaml
from coachbox.configs.presets import preset_files
from coachbox.llm.api.answers import bare_json, read_completion
from coachbox.runlog import RunError
from coachbox.trainers.evaluation.episodes import spec_of
from coachbox.trainers.evaluation.recordings import from_record
from coachbox.trainers.play.actions import typed_action
from coachbox.trainers.policies.rules.english import as_english
from coachbox.trainers.policies.rules.files import rules_from_file
from coachbox.trainers.policies.rules.language import (
    OPERATORS,
    Condition,
    Rule,
    RuleError,
    as_lines,
    parse_rules,
)
from coachbox.trainers.policies.rules.sums import constant
from coachbox.trainers.sweeps.flags import parse_seeds
from coachbox.trainers.tasks import Example, MetricConfig, UnscorableError, create_metric
from coachbox.trainers.tasks.metrics.numeric import read_answer

JUNK = [
    *"\"'`#&*!|>%@?:,;=-+./\\[]{}()~_ \t\n\r\0é²٣\u2028\ufeff",
    *("0", "9" * 12, "9" * 400, "9" * 5000, "1e999", "nan", "null", "true", "- ", ": ", "<<: "),
    *("!!int ", "!!set ", "!!binary ", "!!timestamp ", "&a ", "*a", "~nobody/", ".json", ".py:f"),
]
ODD_VALUES = [
    *(None, True, -1, 0, 0.5, 10**400, 1e308, "", " ", "a", "a\0", "x" * 300, "~nobody/a"),
    *("a:b", "a.json", "a.gguf", "~nobody/a.gguf", "ydke://!", "http://[", "(", "."),
    *([], [[]], [None], ["a", 1], {}, {"a": 1}, {"name": []}, {"kind": {}}, {"module": 1}),
]
RECORD = {"format_version": 1, "env": "pistonball", "env_settings": {"num_pistons": 2}}
RECORD |= {"backend": "a", "seed": 1, "return": 0.5, "seat": 0, "actions": [[0, 1], [2, 1]]}


@pytest.fixture(scope="module")
def spec():
    return spec_of(Pistonball(num_pistons=3, action_mode="continuous"))


def seeded(count):
    return map(Random, range(count))


def damaged(text, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(["", *JUNK]) + text[at + rng.choice([0, 0, 1, 4]) :]
    return text


def assert_read_or_refused(read, inputs, error=ConfigError):
    """Any other exception fails the test, and so do inputs that try only one of the two."""
    outcomes = set()
    for given in inputs:
        try:
            read(given)
            outcomes.add("read")
        except error:
            outcomes.add("refused")
        except Exception as crash:
            crash.add_note(f"Given {given!r:.500}")
            raise
    assert outcomes == {"read", "refused"}


def random_value(rng, depth=3):
    count = rng.randrange(4)
    match rng.randrange(6 if depth else 4):
        case 0:
            return rng.choice([None, True, False, rng.randint(-(10**12), 10**12)])
        case 1:
            return rng.gauss(0, 1) * 10 ** rng.randint(-20, 20)
        case 2 | 3:
            return "x" + "".join(rng.choices("a1 :#,\"'\\\n{}[]=é日", k=rng.randrange(8)))
        case 4:
            return [random_value(rng, depth - 1) for _ in range(count)]
    return {f"key {n}": random_value(rng, depth - 1) for n in range(count)}


def random_rules(rng, spec):
    def action():
        return rng.choice(["up", "down", "stay", (constant(rng.uniform(-1, 1)),)])

    def condition():
        value = rng.gauss(0, 1) * 10 ** rng.randint(-9, 20)
        return Condition.on(rng.choice(spec.fields).name, rng.choice(OPERATORS), value)

    whens = [[condition() for _ in range(rng.randint(1, 4))] for _ in range(rng.randrange(12))]
    return tuple(Rule(tuple(when), action()) for when in [*whens, []])


def test_text_comes_back_from_any_unicode_and_any_line_ends():
    for rng in seeded(300):
        text = "ab" + "".join(rng.choices("a é日😀\t\n\u2028", k=rng.randrange(20)))
        encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
        saved = text.replace("\n", rng.choice(["\n", "\r\n"])).encode(encoding)
        assert as_text(saved, "a") == text
    junk = (rng.randbytes(rng.randrange(9)) for rng in seeded(2000))
    assert_read_or_refused(lambda data: as_text(data, "a"), junk)


def test_any_value_comes_back_from_json_yaml_and_set():
    for rng in seeded(200):
        value = random_value(rng)
        text = json.dumps(value, indent=rng.choice([None, 2]), ensure_ascii=rng.random() < 0.5)
        assert parse_json(text, "a") == value
        assert parse_yaml(yaml.safe_dump(value), "a")[0] == value
        assert assignment_layer(f"a.b={text}").values == {"a": {"b": value}}


@pytest.mark.parametrize(
    ("write", "read"),
    [
        (json.dumps, lambda text: parse_json(text, "a")),
        (yaml.safe_dump, lambda text: parse_yaml(text, "a")),
        (lambda value: f"a.b={json.dumps(value)}", assignment_layer),
    ],
    ids=["json", "yaml", "set"],
)
def test_damaged_settings_are_read_or_refused(write, read):
    assert_read_or_refused(read, (damaged(write(random_value(r)), r) for r in seeded(500)))


@pytest.mark.parametrize("preset", preset_files())
def test_any_value_for_any_key_gives_a_config_that_can_be_stored_or_a_config_error(preset):
    layers, stored = file_layers(preset), load_config(preset).to_dict()
    groups = {key: value for key, value in stored.items() if isinstance(value, dict)}
    keys = [*stored, *(f"{key}.{inner}" for key in groups for inner in groups[key])]

    def read(assignment):
        config = resolve([*layers, assignment_layer(assignment)])
        checked_config(json.loads(json.dumps(config.to_dict())), "stored")

    rng = Random(preset)
    pairs = [(rng.choice(keys), rng.choice(ODD_VALUES)) for _ in range(60)]
    assert_read_or_refused(read, (f"{key}={json.dumps(value)}" for key, value in pairs))


@pytest.mark.parametrize(
    ("preset", "assignment", "said"),
    [
        ("memory-ppo", "num_stations=3", "should be 2, 4 or 6, not 3"),
        ("chain-textgrad", "prompts_dir=[a]", "prompts_dir should be"),
    ],
)
def test_a_value_of_the_wrong_kind_is_named(preset, assignment, said):
    with pytest.raises(ConfigError, match=said):
        load_config(preset, [assignment])


def test_a_duration_comes_back_from_any_form_and_is_never_endless():
    forms = ["{}d{}h{}m{}s", "{} days {} hours {} Min {} secs", "{}-{:02}:{:02}:{:02}"]
    texts = []
    for rng in seeded(1000):
        days, hours, minutes, seconds = parts = [rng.randint(1, n) for n in (99, 23, 59, 59)]
        text = rng.choice(forms).format(*parts)
        assert parse_duration(text) == ((days * 24 + hours) * 60 + minutes) * 60 + seconds
        texts.append(damaged(text, rng))

    def read(text):
        assert 0 < parse_duration(text) < math.inf

    assert_read_or_refused(read, texts)


def test_seeds_come_back_from_any_list_of_ranges():
    texts = []
    for rng in seeded(1000):
        starts = rng.sample(range(0, 2**32 - 9, 9), rng.randint(1, 5))
        spans = [range(start, start + rng.randint(1, 9)) for start in starts]
        parts = [f"{span[0]}-{span[-1]}" if span[1:] else str(span[0]) for span in spans]
        text = rng.choice([",", ", "]).join(parts)
        assert parse_seeds(text) == [seed for span in spans for seed in span]
        texts.append(damaged(text, rng))
    assert_read_or_refused(parse_seeds, texts)


def test_rules_come_back_in_any_case_and_spacing(spec):
    for rng in seeded(200):
        rules = random_rules(rng, spec)
        typed = [line.replace(" ", rng.choice([" ", "\t", " \xa0"])) for line in as_lines(rules)]
        assert parse_rules(map(rng.choice([str, str.upper]), typed), spec) == rules


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.txt", lambda rules, _: "\n".join(["# piston_0, piston_1", *as_lines(rules)])),
        ("a.txt", as_english),
        ("a.json", lambda rules, _: json.dumps({"piston_0": {"rules": as_lines(rules)}})),
    ],
    ids=["rules", "english", "json"],
)
def test_a_damaged_file_of_rules_plays_or_is_refused(spec, name, write):
    def read(text):
        Path(name).write_text(text, "utf-8")
        rules_from_file(Path(name), print).create(spec)

    texts = (damaged(write(random_rules(rng, spec)[-3:], spec), rng) for rng in seeded(250))
    assert_read_or_refused(read, texts)


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        (["if " + "height < 1 and " * 1000 + "height < 1 then up"], "10,000 characters"),
        (["if height < 1 then up"] * 13 + ["never read"], "at most 12"),
    ],
)
def test_too_much_is_refused_before_it_is_parsed(spec, lines, said):
    with pytest.raises(RuleError, match=said):
        parse_rules(lines, spec)


def test_a_typed_action_is_finite_or_refused(spec):
    def read(text):
        assert all(map(math.isfinite, typed_action(text, spec)))

    assert_read_or_refused(read, (damaged("-0.25", rng) for rng in seeded(500)), ValueError)


@pytest.mark.parametrize("mark", ".,")
def test_a_number_is_read_exactly_however_it_is_grouped(mark):
    config = MetricConfig(kind="numeric", decimal_mark=mark)
    metric, marks = create_metric(config), str.maketrans(".,", ".," if mark == "." else ",.")
    for rng in seeded(300):
        cents = rng.randint(-(10**11), 10**11) // 10 ** rng.randrange(10)
        text = format(cents / 100, rng.choice([",.2f", ".2f"])).translate(marks)
        assert read_answer(rng.choice(["{}", "{} €", "{}%"]).format(text), config) * 100 == cents
        assert metric(Example("q", str(Fraction(cents, 100))), f"Of 3, it is {text}.").value == 1


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["exact", "contains", "numeric"])
def test_any_response_gets_a_score(kind):
    metric = create_metric(MetricConfig(kind=kind))
    scores = set()
    for rng in seeded(500):
        clean = rng.choice(["-1,234.5", "3/4", "1e3", '{"a": [1]}'])
        answer = rng.choice([clean, damaged(clean, rng)])
        try:
            scores.add(metric(Example("q", answer), damaged(clean, rng)).value)
        except UnscorableError:
            scores.add(None)
    assert scores - {None} == {0, 1}


def test_a_models_json_is_found_in_whatever_it_says_around_it():
    forms = ["{}", "```json\n{}\n```", "Sure: {} Done.", '<think>{{"a": 0}}</think>\n{}']
    for rng in seeded(500):
        value = {"answer": random_value(rng)}
        reply = rng.choice(forms).format(json.dumps(value))
        payload = {"choices": [{"message": {"content": reply}, "finish_reason": "stop"}]}
        assert json.loads(read_completion(payload, 99, wants_json=True).text) == value
        if found := bare_json(damaged(reply, rng)):
            json.loads(found)


def test_a_reply_of_any_shape_has_either_a_text_or_a_problem():
    for rng in seeded(1000):

        def odd(usual, rng=rng):
            return rng.choice(ODD_VALUES) if rng.random() < 0.2 else usual

        message = odd({"content": odd('{"a": 1}'), "reasoning": odd(None)})
        usage = odd({"prompt_tokens": odd(5), "completion_tokens": odd(5)})
        choices = odd([odd({"message": message, "finish_reason": odd("stop")})])
        payload = {"choices": choices, "usage": usage}
        read = read_completion(payload, 99, wants_json=rng.random() < 0.5)
        assert bool(read.text) != bool(read.problem), payload


def test_a_damaged_record_is_read_or_refused():
    texts = [damaged(json.dumps(RECORD), rng) for rng in seeded(300)]
    texts += [json.dumps(RECORD | {key: value}) for key in RECORD for value in ODD_VALUES]
    assert_read_or_refused(from_record, map(str.encode, texts), RunError)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"seed": 1.5}, "seed should be a whole number"),
        ({"env": "Pistonball"}, "Did you mean pistonball"),
        ({"env_settings": {"num_pistons": 1}}, "num_pistons should be at least 2"),
    ],
)
def test_a_records_fault_is_named(change, said):
    with pytest.raises(RunError, match=said):
        from_record(json.dumps(RECORD | change).encode("utf-16"))
