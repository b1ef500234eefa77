"""Every kind of file that a user brings is refused by name when it is too much, or no file."""

import json
import os
from pathlib import Path

import pytest

from coachbox.cli.play.replaying import replay
from coachbox.configs import ConfigError, load_config
from coachbox.configs.loading.files import read_json
from coachbox.configs.loading.layers import assignment_layer
from coachbox.envs.duel.cards.decks import read_decks
from coachbox.envs.duel.cards.embeddings import read_card_vectors
from coachbox.envs.duel.cards.ydk import parse_ydk
from coachbox.runlog import RunError
from coachbox.trainers.tasks import TaskSettings, load_dataset
from coachbox.trainers.tasks.datasets import json_reader as records

BASE = "extends: pistonball-ppo\n"
READERS = {
    "config.yaml": load_config,
    "config.json": load_config,
    "config.py": load_config,
    "model.json": lambda name: load_config("pistonball-textgrad", [f"model={name}"]),
    "data.csv": lambda name: load_dataset(TaskSettings(dataset=name)),
    "data.json": lambda name: load_dataset(TaskSettings(dataset=name)),
    "deck.ydk": read_decks,
    "ygopro.ydk": lambda name: load_config("cartpole-ppo", ["env_id=YGOPro-v1", f"deck={name}"]),
    "vectors.csv": read_card_vectors,
    "vectors.json": read_card_vectors,
    "vectors.npz": read_card_vectors,
    "record.json": lambda name: replay(Path(name), trust=False, no_tui=True, json=False),
}


def refusal(name, text=None):
    if text is not None:
        Path(name).write_text(text)
    with pytest.raises((ConfigError, RunError), match=name) as caught:
        READERS[name](name)
    return str(caught.value)


@pytest.mark.parametrize("name", READERS)
def test_a_pipe_a_folder_and_a_huge_file_are_refused_unread(name):
    os.mkfifo(name)
    assert "is a pipe" in refusal(name)
    Path(name).unlink()
    with Path(name).open("wb") as file:
        file.truncate(300_000_000)
    assert "over the limit" in refusal(name)
    Path(name).unlink()
    Path(name).mkdir()
    assert ("no .ydk file" if name.endswith(".ydk") else "is a folder") in refusal(name)


@pytest.mark.parametrize("depth", [65, 100_000])
@pytest.mark.parametrize("name", [name for name in READERS if name.endswith((".json", ".yaml"))])
def test_deep_nesting_is_refused(name, depth):
    assert "The limit is 64 levels" in refusal(name, "[" * depth + "]" * depth + "\n")


def test_the_deepest_nesting_that_is_allowed_is_read():
    Path("a.json").write_text(text := "[" * 64 + "]" * 64)
    assert read_json(Path("a.json"), "a.json") == json.loads(text)
    assert assignment_layer(f"a={text[1:-1]}").values == {"a": json.loads(text[1:-1])}


@pytest.mark.parametrize(
    ("first", "form"),
    [("{a: 1}", "{{<<: [{}]}}"), ("1", "{{? [{}] : 1}}"), ("x" * 100_000, "[{}]")],
    ids=["merges", "keys", "texts"],
)
def test_aliases_are_refused_before_they_multiply(first, form):
    levels = range(1, 4 if len(first) > 10 else 30)
    lines = [f"a{n}: &a{n} {form.format(', '.join([f'*a{n - 1}'] * 9))}" for n in levels]
    said = refusal("config.yaml", "\n".join([f"a0: &a0 {first}", *lines]))
    assert "100,000 values" in said


def test_a_chain_of_extends_has_an_end():
    for number in range(40):
        Path(f"{number}.yaml").write_text(f"extends: {number - 1}.yaml" if number else BASE)
    assert load_config("30.yaml").env_id == "pistonball"
    with pytest.raises(ConfigError, match="more than 32 files"):
        load_config("39.yaml")


def test_of_thousands_of_problems_only_the_first_are_told():
    keys = {"extends": "pistonball-ppo"} | {f"key{number}": 1 for number in range(5000)}
    *told, last = refusal("config.json", json.dumps(keys)).splitlines()
    assert (len(told), last) == (20, "config.json: has 4,980 more problems.")


@pytest.mark.parametrize(
    "text", ['"a"\n' * 9 + "{", json.dumps(["a"] * 9), json.dumps({"q": ["a"] * 9, "a": []})]
)
def test_reading_examples_stops_at_the_limit(text, monkeypatch):
    monkeypatch.setattr(records, "MAX_EXAMPLES", 5)
    assert "Use a sample" in refusal("data.json", text)


def test_a_table_of_too_many_columns_is_refused():
    assert "line 1: has over 20,000 columns" in refusal("data.csv", "query" + ",x" * 20_000)


def test_a_decks_line_may_be_padded_to_any_width():
    with pytest.raises(ConfigError, match="line 2: should be one passcode, not '1 x'"):
        parse_ydk("#main" + " " * 30_000 + "x\n1" + " " * 30_000 + "x\n2")


def test_a_models_file_is_found_beside_the_config_and_blamed_for_its_own_keys():
    Path("lab").mkdir()
    Path("lab/run.yaml").write_text("extends: pistonball-textgrad\nmodel: mine.json")
    Path("lab/mine.json").write_text('{"name": "mock", "max_tokens": 7}')
    assert load_config("lab/run.yaml").get_llm_config().max_tokens == 7
    Path("lab/mine.json").write_text('{"name": "mock", "max_token": 7}')
    with pytest.raises(ConfigError, match=r"mine\.json: llm_config\.max_token is not a setting"):
        load_config("lab/run.yaml")
