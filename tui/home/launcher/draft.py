"""A run that is being set up: a preset or a file, and what the user has typed over it."""

import json
import shlex
from pathlib import Path
from typing import Any, NamedTuple

from coachbox.configs.credentials import public_url
from coachbox.configs.differences import flattened
from coachbox.configs.loading.layers import merge
from coachbox.configs.loading.loader import file_layers
from coachbox.configs.loading.overrides import Overrides
from coachbox.configs.providers import MOCK, list_available_models
from coachbox.configs.schemas.llm import LLMRunConfig
from coachbox.runlog.storage.directory import runs_folder
from coachbox.tui.services import Review, RunRequest
from coachbox.tui.steering.field_docs import FieldDoc, field_docs

NAME = "run name"
"""The key of the form's row for the run's name. No setting's key has a space."""
_FLAGS = (NAME, "model", "base_url")
"""The rows that have a flag of their own, in place of `--set`."""
_NOT_OFFERED = ("trainer", "extends")
_NONE = ("", "null")


class FormField(NamedTuple):
    key: str
    text: str
    changed: bool = False
    wrong: bool = False


class RunDraft:
    """The form's values. It keeps the last valid settings, so a typo does not empty the form."""

    def __init__(self, source: str, runs_dir: Path) -> None:
        """Read a preset or a file. Raises `ConfigError` if it can't be read."""
        self.source, self._runs_dir = source, runs_dir
        self._layers = file_layers(source)
        self.changes: dict[str, str] = {}
        """What the user has typed, by dotted key."""
        self._given = flattened(merge(self._layers))
        self._values, self._name = self._given, ""
        self._first = [NAME]
        self._docs: dict[str, FieldDoc] = {}

    @property
    def request(self) -> RunRequest:
        typed = {key: text.strip() for key, text in self.changes.items()}
        flags = {key: typed.pop(key) for key in _FLAGS if typed.get(key, "") not in _NONE}
        typed.pop(NAME, None)
        assignments = [f"{key}={self._as_yaml(key, text)}" for key, text in typed.items()]
        overrides = Overrides(assignments, {}, flags.get("model"), flags.get("base_url"))
        return RunRequest(self.source, self._layers, self._runs_dir, flags.get(NAME), overrides)

    @property
    def command(self) -> str:
        """The shell command that starts the same run."""
        name, overrides = self.request.name, self.request.overrides
        words = ["coachbox", "train", self.source]
        url = overrides.base_url and _censored("base_url", overrides.base_url)
        flags = {"--run-name": name, "--model": overrides.model, "--base-url": url}
        for flag, value in flags.items():
            words += [flag, value] if value else []
        for key, _, text in (assignment.partition("=") for assignment in overrides.assignments):
            words += ["--set", f"{key}={_censored(key, text)}"]
        if self._runs_dir != runs_folder().absolute():
            words += ["--runs-dir", str(self._runs_dir)]
        return shlex.join(words)

    def learn(self, review: Review) -> None:
        if config := review.config:
            self._values, self._name = flattened(config.to_dict()), review.name
            self._docs = field_docs(config)
            spending = ["model", "budget_usd"] if isinstance(config, LLMRunConfig) else []
            self._first = [NAME, *spending, config.length_key, "seed"]

    def doc(self, key: str) -> FieldDoc:
        if key == NAME:
            return FieldDoc("The name of the run's folder. Left empty, it is the first free one.")
        doc = self._docs.get(key, FieldDoc())
        if key == "model":
            models = dict.fromkeys([MOCK, *list_available_models()])
            return FieldDoc(doc.words, tuple(models), is_text=True)
        return doc

    def settings(self, problems: str) -> list[FormField]:
        """The rows: the most used settings, then those of the source, then the defaults."""
        values = {NAME: self._name, **self._values}
        keys = dict.fromkeys([*self._first, *self._given, *values, *self.changes])
        return [
            FormField(
                key,
                _censored(key, self.changes.get(key) or _as_text(values.get(key))),
                key in self.changes,
                f": {key} " in problems,
            )
            for key in keys
            if (key in values or key in self.changes) and key not in _NOT_OFFERED
        ]

    def _as_yaml(self, key: str, text: str) -> str:
        """Quote text that YAML would misread, such as a colon or a #, unless it is quoted."""
        is_quoted = len(text) > 1 and text[0] == text[-1] == '"'
        if not self.doc(key).is_text or text in _NONE or is_quoted or text.isalnum():
            return text
        return json.dumps(text, ensure_ascii=False)


def _as_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, str) and value.isprintable():
        return value
    return json.dumps(value, ensure_ascii=False, default=str)


def _censored(key: str, text: str) -> str:
    if "api_key" in f"{key} {text}".replace("api_key_env_var", ""):
        return "(hidden)"
    try:
        return public_url(text) if key.endswith("base_url") else text
    except ValueError:
        return "(not a URL)"
