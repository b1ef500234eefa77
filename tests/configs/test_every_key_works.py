"""Every accepted key is read by its trainer, or the user is told that it has no effect."""

import ast
import re
from functools import cache
from inspect import getsourcefile
from pathlib import Path
from typing import get_args

import pytest

from coachbox.configs import load_config
from coachbox.configs.plugins import TRAINERS, working_plugins
from coachbox.configs.presets import preset_files
from coachbox.configs.schemas.base import Settings
from coachbox.configs.schemas.chain import ChainConfig
from coachbox.configs.schemas.envs.base import EnvConfig
from coachbox.configs.schemas.envs.builtin import BUILTIN_ENVS
from coachbox.configs.schemas.envs.external import ExternalEnv
from coachbox.configs.schemas.envs.ygopro import YGOPro
from coachbox.configs.schemas.llm import LLMConfig, LLMRunConfig

TRAINER_CONFIGS = {name: spec.schema for name, spec in working_plugins(TRAINERS).items()}
ROOT = Path(__file__).parents[2]
HOST = (
    "trainers/trust.py",
    "trainers/host/worker.py",
    "trainers/host/launch/serving.py",
    "trainers/registry.py",
)
ROUNDS = (*HOST, "trainers/policies/rules/trainer.py", "trainers/policies/teams/trainer.py")
TASKS = (*HOST, "trainers/tasks/**/*.py", "trainers/inputs.py")
READERS = {
    TRAINER_CONFIGS["ppo"]: (*HOST, "trainers/ppo/**/*.py"),
    TRAINER_CONFIGS["textgrad"]: (
        *HOST,
        "trainers/textgrad/*.py",
        "trainers/textgrad/team/**/*.py",
        "trainers/policies/teams/trainer.py",
    ),
    TRAINER_CONFIGS["search"]: (*ROUNDS, "trainers/search/*.py"),
    TRAINER_CONFIGS["distill"]: (*ROUNDS, "trainers/distill/*.py"),
    TRAINER_CONFIGS["evolution"]: (*TASKS, "trainers/evolution/**/*.py"),
    ChainConfig: (*TASKS, "trainers/textgrad/*.py", "trainers/textgrad/chain/*.py"),
    LLMConfig: ("llm/**/*.py", "trainers/textgrad/team/critic.py"),
    BUILTIN_ENVS["pistonball"]: ("envs/registry.py", "envs/pistonball/*.py"),
    BUILTIN_ENVS["cartpole"]: ("envs/registry.py", "envs/classic/cartpole.py"),
    BUILTIN_ENVS["navigation"]: ("envs/registry.py", "envs/grids/*.py"),
    BUILTIN_ENVS["navigation/maze"]: ("envs/registry.py", "envs/grids/*.py"),
    BUILTIN_ENVS["memory"]: ("envs/registry.py", "envs/grids/memory.py"),
    BUILTIN_ENVS["connect4"]: ("envs/registry.py",),
    BUILTIN_ENVS["duel"]: ("envs/registry.py", "envs/duel/**/*.py"),
    ExternalEnv: ("envs/adapters/**/*.py",),
    YGOPro: ("envs/adapters/**/*.py",),
}
"""The code that does each schema's work. Showing a key, or checking it, is not an effect."""

HOLDER = re.compile(r"(config|model|settings|params|agent|conv|own|evolutionary|actor_critic)$")
"""What a variable that holds settings is called."""

READ_BY_NAME = {
    "trainers/tasks/metrics/judge.py": r"query|responses|verdict|comment",
    "trainers/host/worker.py": r"budget_(usd|tokens)|max_calls",
    "trainers/evolution/refinement/rewards.py": r"lambda_(feedback|critic|coherence|tokens|safety)",
    "envs/adapters/naming.py": r"observation_fields|action_names",
}
"""Files that fetch these keys with `getattr`, or dump them whole."""


@cache
def attributes_read_in(file):
    return attributes_of(HOLDER.search, ast.parse(file.read_bytes()))


@cache
def attributes_by_method(schema):
    """What each property and method of a schema reads."""
    found = {}
    for base in schema.__mro__:
        if issubclass(base, Settings):
            for node in classes_in(Path(getsourcefile(base)))[base.__name__].body:
                if isinstance(node, ast.FunctionDef):
                    read = attributes_of(lambda name: name == "self" or HOLDER.search(name), node)
                    found.setdefault(node.name, set()).update(read)
    return found


@cache
def classes_in(file):
    return {n.name: n for n in ast.parse(file.read_bytes()).body if isinstance(n, ast.ClassDef)}


def attributes_of(is_holder, tree):
    return {
        node.attr
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute)
        and is_holder(getattr(node.value, "attr", getattr(node.value, "id", "")))
    }


def groups_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        return [] if issubclass(annotation, LLMConfig | EnvConfig) else [annotation]
    return [group for inner in get_args(annotation) for group in groups_in(inner)]


def unread_keys(schema, files, prefix="", read=()):
    read = set(read).union(*map(attributes_read_in, files))
    pending = list(read)
    while pending:
        pending += (found := attributes_by_method(schema).get(pending.pop(), set()) - read)
        read |= found
    by_name = [keys for file, keys in READ_BY_NAME.items() if ROOT / file in files]
    for key, field in schema.model_fields.items():
        if key not in read and not any(re.fullmatch(keys, key) for keys in by_name):
            yield prefix + key
        for group in groups_in(field.annotation):
            yield from unread_keys(group, files, f"{prefix}{key}.", read)


@pytest.mark.parametrize(
    "schema",
    [
        *TRAINER_CONFIGS.values(),
        ChainConfig,
        LLMConfig,
        *BUILTIN_ENVS.values(),
        ExternalEnv,
        YGOPro,
    ],
    ids=lambda schema: schema.__name__,
)
def test_every_key_is_read_where_its_schemas_work_is_done(schema):
    files = [file for pattern in READERS[schema] for file in ROOT.glob(pattern)]
    files = [file for file in files if file.stem != "estimate"]
    warned_of = ["device"] if schema is ChainConfig else []
    assert list(unread_keys(schema, files)) == warned_of


@pytest.mark.parametrize(
    ("preset", "busy", "idle", "key"),
    [
        ("pistonball-textgrad", "agent_type=rule", "agent_type=llm", "rule_k=0.5"),
        ("pistonball-textgrad", "agent_type=llm", "agent_type=rule", "critic_temperature=0"),
        ("pistonball-textgrad", "agent_type=llm", "agent_type=compiled", "actor_temperature=1"),
        ("pistonball-textgrad", "agent_type=compiled", "agent_type=llm", "device=gpu"),
        ("pistonball-textgrad", "model=gpt-6.2-sol", "model=mock", "stack_size=1"),
        ("pistonball-textgrad", "model=gpt-6.2-sol", "paradigm=independent", "frame_size=64"),
        ("pistonball-textgrad", "episode_llm_config=mock", "llm_config=mock", "model=gpt-6.2-sol"),
        ("chain-textgrad", "gate=true", "gate=false", "gate_singles=1"),
        ("prompt-scored", "rater=true", "rater=false", "comparison_share=0.9"),
        ("prompt-rated", "rater=true", "metric=judge", "test_comparisons=2"),
        ("prompt-rated", "metric=judge", "rater=true", "validation_size=2"),
        (
            "prompt-rated",
            "seed=1",
            "actor_critic.parallel_eval=false",
            "actor_critic.max_workers=2",
        ),
        (
            "prompt-scored",
            "seed=1",
            "evolutionary.crossover_rate=0",
            "evolutionary.mutation_rate=1",
        ),
    ],
)
def test_a_key_that_another_leaves_without_effect_is_named(preset, busy, idle, key):
    name = key.partition("=")[0]
    assert name in load_config(preset, [idle, key]).idle_settings()
    assert name not in load_config(preset, [busy, key]).idle_settings()


def test_no_preset_gives_a_key_that_idles():
    configs = [c for c in map(load_config, preset_files()) if isinstance(c, LLMRunConfig)]
    assert configs
    assert [config.idle_settings() for config in configs] == [{}] * len(configs)
