import random

import pytest

from coachbox.configs import ConfigError
from coachbox.trainers.tasks import TaskSettings, load_splits
from coachbox.trainers.tasks.datasets.splits import Splits


def lines(count):
    return "\n".join(f"Query {number}" for number in range(count))


def sizes(splits):
    return len(splits.train), len(splits.validation), len(splits.test)


@pytest.mark.parametrize(
    ("count", "settings", "validate", "expected"),
    [
        (1, {}, False, (1, 0, 0)),
        (2, {}, False, (1, 0, 1)),
        (5, {}, False, (4, 0, 1)),
        (3, {}, True, (1, 1, 1)),
        (100, {}, True, (45, 25, 30)),
        (1000, {}, True, (860, 40, 100)),
        (100, {"validation_size": 0.1, "test_size": 7}, True, (83, 10, 7)),
        (100, {"test_size": 90}, True, (5, 5, 90)),
        (100, {"validation_size": 90}, True, (5, 90, 5)),
    ],
)
def test_sizes_follow_the_settings_and_the_file(saved, count, settings, validate, expected):
    splits = load_splits(saved("a.txt", lines(count), **settings), 0, validate=validate)
    assert sizes(splits) == expected


def test_too_few_queries_say_what_is_needed(saved):
    with pytest.raises(ConfigError, match="2 different queries, and a metric needs at least 3"):
        load_splits(saved("a.txt", "a\nb\nB"), 0)
    with pytest.raises(ConfigError, match=r"test_size takes 10 .* none to train on"):
        load_splits(saved("a.txt", lines(10), test_size=10), 0)


def test_a_repeated_query_stays_in_one_part(saved):
    for seed in range(30):
        rng = random.Random(seed)
        queries = [f"{rng.choice(['Say ', 'say  '])}{rng.randrange(12)}" for _ in range(40)]
        splits = load_splits(saved("a.txt", "\n".join(queries)), seed)
        parts = [{example.query.split()[1] for example in part} for _, part in splits]
        assert sum(map(len, parts)) == len(set.union(*parts))
        assert {example.query for _, part in splits for example in part} == set(queries)


def test_the_seed_decides_the_parts_and_the_order_of_rows_does_not(saved):
    forward = saved("a.txt", lines(50))
    backward = saved("b.txt", "\n".join(reversed(lines(50).split("\n"))))
    assert load_splits(forward, 1) == load_splits(backward, 1) != load_splits(forward, 2)
    assert load_splits(forward, 1, validate=False).test == load_splits(forward, 1).test


@pytest.mark.parametrize("name", ["capitals", "sentiment"])
def test_a_shipped_set_gives_a_hundred_test_queries_and_survives_json(name):
    splits = load_splits(TaskSettings(dataset=name, metric="exact", test_size=100), 0)
    assert sizes(splits)[1:] == (40, 100)
    stored = Splits.model_validate_json(splits.model_dump_json())
    assert stored == splits
    assert stored.test[0].answer


@pytest.mark.parametrize(
    ("metric", "answer", "message"),
    [
        ("exact", "", "line 3: has no answer, which the exact metric needs"),
        ("numeric", "many", 'line 3: the answer "many" is not a number'),
        ("numeric", "1,234", "line 3: the comma .* Set metric.decimal_mark"),
        ("numeric", "2,5", "line 3: the comma .* Set metric.decimal_mark"),
        ("regex", "(open", "line 3: .* is not a regular expression"),
        ({"schema": {"type": "text"}}, "", "metric.schema is not a JSON schema"),
    ],
)
def test_what_the_metric_cannot_use_is_found_before_training(saved, metric, answer, message):
    with pytest.raises(ConfigError, match=message):
        load_splits(saved("a.csv", f"query;answer\na;1\nb;{answer}\nc;3", metric=metric), 0)
