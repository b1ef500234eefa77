"""Whatever `public_api.txt` lists keeps working. Run this file to record new flags and keys."""

import ast
import dis
import inspect
import re
import sys
from enum import Enum
from functools import cache
from importlib import import_module
from inspect import Parameter
from pathlib import Path
from typing import Literal, get_args, get_origin

import pytest
from typer.main import get_command

from coachbox.cli.main import app
from coachbox.configs.plugins import TRAINERS, working_plugins
from coachbox.configs.presets import preset_files
from coachbox.configs.schemas.agents import AGENT_PRESETS
from coachbox.configs.schemas.base import RunConfig, Settings
from coachbox.configs.schemas.chain import ChainConfig
from coachbox.configs.schemas.envs.base import EnvConfig
from coachbox.configs.schemas.envs.builtin import BUILTIN_ENVS, SUITES
from coachbox.configs.schemas.envs.external import ExternalEnv, library_names
from coachbox.configs.schemas.envs.ygopro import YGOPRO_ID, YGOPro
from coachbox.configs.schemas.llm import LLMConfig, LLMRunConfig
from coachbox.configs.schemas.tasks import SHIPPED_DATASETS, TaskSettings
from coachbox.configs.schemas.textgrad import TextGradSettings
from coachbox.envs.duel.cards.decks import BUILTIN_DECKS
from coachbox.trainers.policies.builtin import BUILTIN_POLICIES

TRAINER_CONFIGS = {name: spec.schema for name, spec in working_plugins(TRAINERS).items()}
SHARED = {
    "every run": RunConfig,
    "a run that calls models": LLMRunConfig,
    "a task": TaskSettings,
    "teams and chains": TextGradSettings,
    "LIBRARY:ID": ExternalEnv,
}
"""The keys of these base classes are listed once, and not for each subclass."""
ROOT = Path(__file__).parents[1]
LISTING = Path(__file__).with_name("public_api.txt")
PACKAGES = ("configs", "envs", "llm", "runlog", "trainers")
INTERNAL_KEYWORDS = ("briefing", "data", "ledger_position", "prompts")
"""Through these a run hands its own parts to a public class or function."""
REQUIRED = " (required)"
RECORD = "Record them with `python tests/test_public_api.py`, and commit tests/public_api.txt."


@cache
def present():
    """By section, each name with its arguments, or with `REQUIRED`, or with nothing."""
    environments = {**BUILTIN_ENVS, YGOPRO_ID: YGOPro}
    schemas = {
        **SHARED,
        **{f"trainer {name}": schema for name, schema in TRAINER_CONFIGS.items()},
        "a chain": ChainConfig,
        "a model": LLMConfig,
        **{f"environment {name}": schema for name, schema in environments.items()},
    }
    names = {
        "presets": preset_files(),
        "agent presets": AGENT_PRESETS,
        "libraries": library_names(),
        "suites": SUITES,
        "players": BUILTIN_POLICIES,
        "data sets": SHIPPED_DATASETS,
        "decks": BUILTIN_DECKS,
    }
    root = get_command(app)
    return {
        "command coachbox": dict(flags_of(root)),
        **{f"command coachbox {name}": dict(flags_of(c)) for name, c in root.commands.items()},
        **{section: dict.fromkeys(found, "") for section, found in names.items()},
        **{f"keys of {name}": own_keys(schema) for name, schema in schemas.items()},
        **{module.__name__: dict(exports_of(module)) for module in public_modules()},
    }


def flags_of(command):
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    for one in command.params:
        mark = REQUIRED * one.required
        if one in arguments:
            yield f"argument {arguments.index(one) + 1}{', repeated' * (one.nargs < 0)}", mark
        else:
            for flag in (*one.opts, *one.secondary_opts):
                yield flag + " VALUE" * (not one.is_flag), mark


def own_keys(schema):
    bases = (base for base in SHARED.values() if base in schema.__mro__[1:])
    inherited = {key for base in bases for key in keys_of(base)}
    return dict(key for key in keys_of(schema) if key not in inherited)


def keys_of(schema, prefix=""):
    fields = {field.alias or key: field for key, field in schema.model_fields.items()}
    # A run's `known_keys` has those of every environment, which have sections of their own.
    of_environments = {
        key for env in (*BUILTIN_ENVS.values(), ExternalEnv) for key in env.model_fields
    }
    for key in dict.fromkeys([*fields, *schema.known_keys({})]):
        if key not in fields:
            if key not in of_environments:
                yield prefix + key, ""
            continue
        yield prefix + key, REQUIRED * fields[key].is_required()
        for kind in leaves_of(fields[key].annotation):
            if get_origin(kind) is Literal:
                yield from ((f"{prefix}{key}: {choice}", "") for choice in get_args(kind))
            elif is_settings(kind) and not issubclass(kind, LLMConfig | EnvConfig):
                yield from keys_of(kind, f"{prefix}{key}.")


def leaves_of(annotation):
    if get_origin(annotation) in (None, Literal):
        return [annotation]
    return [leaf for inner in get_args(annotation) for leaf in leaves_of(inner)]


def is_settings(kind):
    return inspect.isclass(kind) and issubclass(kind, Settings)


def public_modules():
    for package in PACKAGES:
        root = Path(import_module(f"coachbox.{package}").__file__).parent
        for file in sorted(root.rglob("__init__.py")):
            if re.search(r"(?m)^__all__|attach_stub", file.read_text()):
                yield import_module(
                    ".".join(("coachbox", *file.relative_to(root.parent).parts[:-1]))
                )


def exports_of(module):
    for name in module.__all__:
        exported = getattr(module, name)
        yield name, "" if inspect.isclass(exported) else arguments_of(exported)
        if inspect.isclass(exported):
            yield from ((f"{name}.{member}", said) for member, said in members_of(exported))


def members_of(kind):
    """Only what coachbox's own classes define, so that no other package's version shows."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("coachbox.")]
    names = []
    for base in ours:
        names += [*inspect.get_annotations(base), *vars(base)]
        if inspect.isfunction(start := vars(base).get("__init__")):
            names += [
                one.argval for one in dis.get_instructions(start) if one.opname == "STORE_ATTR"
            ]
    keys = kind.model_fields if is_settings(kind) else ()
    takes_arguments = "__init__" in names or "_fields" in names or hasattr(kind, "model_fields")
    if takes_arguments and not (keys or issubclass(kind, Enum) or vars(kind).get("_is_protocol")):
        yield "__init__", arguments_of(kind)
    for name in sorted(set(names) - set(keys)):
        if not name.startswith(("_", "model_")) or name == "__call__":
            stored = inspect.getattr_static(kind, name, None)
            is_method = isinstance(stored, staticmethod | classmethod) or inspect.isfunction(stored)
            unbound = inspect.isfunction(stored)
            yield name, arguments_of(getattr(kind, name), skip=unbound) if is_method else ""


def arguments_of(function, skip=False):
    """As Python writes them, with `=` alone for any default."""
    words = []
    for one in list(inspect.signature(function).parameters.values())[skip:]:
        if one.kind is Parameter.KEYWORD_ONLY:
            if one.name in INTERNAL_KEYWORDS and one.default is not one.empty:
                continue
            if not {"*", "*args"} & set(words):
                words.append("*")
        starred = {Parameter.VAR_POSITIONAL: "*args", Parameter.VAR_KEYWORD: "**keywords"}
        words.append(starred.get(one.kind) or one.name + "=" * (one.default is not one.empty))
    return f"({', '.join(words)})"


def parsed(text):
    sections = {}
    for line in text.splitlines():
        if line.startswith("["):
            entries = sections.setdefault(line[1:-1], {})
        elif line and not line.startswith("#"):
            name, detail = re.fullmatch(r"(.*?)( ?\(.*)?", line).groups("")
            entries[name] = detail
    return sections


def breaks(listed, now):
    """What would fail for someone who relies on the listing."""
    for section, entries in listed.items():
        if section not in now:
            yield f"[{section}] is gone"
            continue
        for name, was in entries.items():
            if name not in now[section]:
                yield f"[{section}] {name} is gone"
            elif not serves_the_callers(was, now[section][name]):
                yield f"[{section}] {name}{was} has become {name}{now[section][name]}"
        for name, detail in now[section].items():
            group = name.rpartition(".")[0]
            if detail == REQUIRED and name not in entries and (not group or group in entries):
                yield f"[{section}] {name} is new and required"


def serves_the_callers(was, now):
    if not (was.startswith("(") and now.startswith("(")):
        return now == was or (was, now) == (REQUIRED, "")
    old, new = (detail[1:-1].split(", ") if detail != "()" else [] for detail in (was, now))

    def by_position(words):
        stop = next((n for n, word in enumerate(words) if word.startswith("*")), len(words))
        return [word.rstrip("=") for word in words[:stop]]

    return (
        by_position(new)[: len(by_position(old))] == by_position(old)
        and all(word in new or f"{word}=" in new for word in old if word != "*")
        and all(word in old for word in new if not word.startswith("*") and not word.endswith("="))
    )


def to_record(listed, now):
    """Every command, name and key. Of the Python names, only those that are listed already."""
    return {
        section: {
            name: detail
            for name, detail in entries.items()
            if name in listed.get(section, ()) or not section.startswith("coachbox.")
        }
        for section, entries in now.items()
    }


def lines_of(sections):
    return {
        f"[{section}] {line}"
        for section, entries in sections.items()
        for line in ("", *(name + detail for name, detail in entries.items()))
    }


def test_nothing_that_is_promised_is_gone_or_asks_for_more():
    found = list(breaks(parsed(LISTING.read_text()), present()))
    assert not found, "\n".join(
        ["This would break users' code. Keep the old form working:", *found]
    )


def test_whatever_is_public_is_recorded():
    listed = parsed(LISTING.read_text())
    added = sorted(lines_of(to_record(listed, present())) - lines_of(listed))
    assert not added, "\n".join([f"These are new. {RECORD}", *added])


def test_whatever_the_manual_and_the_examples_import_is_listed():
    pages = [page.read_text() for page in (ROOT / "docs").glob("*.md")]
    programs = [code for page in pages for code in re.findall(r"(?sm)^```python\n(.*?)^```", page)]
    programs += [file.read_text() for file in (ROOT / "examples").rglob("*.py")]
    imported = {
        (node.module, name.name)
        for node in ast.walk(ast.parse("\n".join(programs)))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("coachbox.")
        for name in node.names
    }
    listed = parsed(LISTING.read_text())
    assert ("coachbox.configs", "load_config") in imported
    assert not [
        (module, name)
        for module, name in imported
        if name not in listed.get(module, ()) and f"{module}.{name}" not in listed
    ]


@pytest.mark.parametrize(
    ("was", "now", "is_broken"),
    [
        ("f(a, b=)", "g(a, b=)", True),
        ("f(a, b=)", "f(a)", True),
        ("f(a=, b=)", "f(b=, a=)", True),
        ("f(a, b=)", "f(a, *, b=)", True),
        ("f(a, b=)", "f(a, b)", True),
        ("f(a)", "f(a, *, b)", True),
        ("f(**keywords)", "f()", True),
        ("f()", "f", True),
        ("key", "key (required)", True),
        ("key", "key\nother (required)", True),
        ("key", "key\ngroup\ngroup.inner (required)", False),
        ("key (required)", "key", False),
        ("f(a, *, b=, c=)", "f(a=, c=, *, d=, b=)", False),
    ],
)
def test_a_change_counts_as_a_break_only_if_a_caller_could_fail(was, now, is_broken):
    assert bool(list(breaks(parsed(f"[s]\n{was}"), parsed(f"[s]\n{now}")))) == is_broken


def record():
    text = LISTING.read_text()
    if found := list(breaks(parsed(text), present())):
        sys.exit("\n".join(["Nothing is recorded, since this would break users' code:", *found]))
    blocks = [
        "\n".join([f"[{section}]", *(name + detail for name, detail in entries.items())])
        for section, entries in to_record(parsed(text), present()).items()
    ]
    LISTING.write_text("\n\n".join([text.partition("\n\n")[0].strip(), *blocks]) + "\n")


if __name__ == "__main__":
    record()
