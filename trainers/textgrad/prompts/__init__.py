"""The prompts, as JSON files that a user's own may replace.

A file maps a part's name to its text, which is a string or a list of lines. `$name` is filled in.
"""

import math
from collections.abc import Mapping
from pathlib import Path
from string import Template

from gymnasium.spaces import Box

from coachbox.configs import ConfigError
from coachbox.configs.loading.files import read_json
from coachbox.configs.suggestions import one_of
from coachbox.envs import EnvSpec, ObservationField
from coachbox.trainers.policies.rules.language import briefing_of

_BUILT_IN = Path(__file__).parent
_SHARING = " Where several agents share it, each follows it by itself, on what it sees."


class Templates:
    """The files of `built_in`, under those of `folder`. All are checked at once."""

    def __init__(
        self,
        built_in: Path,
        folder: Path | str | None = None,
        always: Mapping[str, str] | None = None,
    ) -> None:
        """`always` are the placeholders that any part may use."""
        self._always = dict(always or {})
        self._templates = {path.stem: _read(path) for path in built_in.glob("*.json")}
        if folder is not None:
            paths = sorted(Path(folder).glob("*.json"))
            if not paths:
                raise ConfigError(
                    f"prompts_dir: {folder} holds no JSON files. Start from those in {built_in}."
                )
            for path in paths:
                self._replace(path)

    def fill(self, name: str, part: str, **values: object) -> str:
        """One part of one file, with its placeholders filled."""
        return self._templates[name][part].safe_substitute({**self._always, **values})

    def _replace(self, path: Path) -> None:
        if path.stem not in self._templates:
            raise ConfigError(f"{path}: its name {one_of(path.stem, sorted(self._templates))}")
        built_in = self._templates[path.stem]
        for part, template in _read(path).items():
            if part not in built_in:
                raise ConfigError(f"{path}: a key {one_of(part, built_in)}")
            known = dict.fromkeys([*built_in[part].get_identifiers(), *self._always])
            for name in template.get_identifiers():
                if name not in known:
                    raise ConfigError(f"{path}: a placeholder in {part} {one_of(name, known)}")
            built_in[part] = template


class Prompts(Templates):
    """The prompts for an environment. Those for one agent say nothing of a team."""

    def __init__(self, spec: EnvSpec, folder: Path | str | None = None) -> None:
        self.spec = spec
        briefing, several = briefing_of(spec), spec.num_agents > 1
        always = {
            "world": briefing.world,
            "fields": describe_fields(spec),
            "actions": _describe_actions(spec),
            "idle": briefing.idle,
            "step": briefing.step_name,
            "who": "one agent of a team" if several else "an agent",
            "sharing": _SHARING if several else "",
            "cut": ", cut to the agents near the action" if briefing.attention else "",
        }
        super().__init__(_BUILT_IN, folder, always)


def describe_fields(spec: EnvSpec, names: list[str] | None = None) -> str:
    """A line for each field, or for each of those named."""
    return "\n".join(
        f"- {field.name} ({_describe_range(field)}): {field.description}".removesuffix(": ")
        for field in spec.fields
        if names is None or field.name in names
    )


def _describe_range(field: ObservationField) -> str:
    low, high = (f"{float(f'{bound:.3g}'):g}" for bound in (field.low, field.high))
    match math.isfinite(field.low), math.isfinite(field.high):
        case True, True:
            return f"{low} to {high}"
        case True, False:
            return f"{low} or more"
        case False, True:
            return f"{high} or less"
    return "any number"


def _describe_actions(spec: EnvSpec) -> str:
    actions, space = briefing_of(spec).actions, spec.action_space
    if not isinstance(space, Box):
        meanings = briefing_of(spec).action_meanings
        return "one of " + ", ".join(
            f'"{name}" ({meanings[name]})' if meanings.get(name) else f'"{name}"'
            for name in actions
        )
    landmarks = ", ".join(f"{value:g} is {name}" for name, value in actions.items())
    return f"a number from {space.low[0]:g} to {space.high[0]:g} ({landmarks})"


def _read(path: Path) -> dict[str, Template]:
    parts = read_json(path, str(path))
    if not isinstance(parts, dict):
        raise ConfigError(f"{path}: should hold keys with texts, like the built-in {path.name}.")
    templates = {}
    for part, text in parts.items():
        lines = text if isinstance(text, list) else [text]
        if not all(isinstance(line, str) for line in lines):
            raise ConfigError(f"{path}: {part} should be a text, or a list of its lines.")
        templates[part] = Template("\n".join(lines))
    return templates
