"""Prompt templates, as JSON files that a user's own may replace.

A file maps a part's name to its text, which is a string or a list of lines. `$name` is filled in.
"""

from collections.abc import Mapping
from pathlib import Path
from string import Template

from coachbox.configs import ConfigError
from coachbox.configs.loading.files import read_json
from coachbox.configs.suggestions import one_of


class Templates:
    """The JSON files in `built_in`, with the parts that those in `folder` replace."""

    def __init__(
        self,
        built_in: Path,
        folder: Path | str | None = None,
        always: Mapping[str, str] | None = None,
    ) -> None:
        """Read and check every file. `always` are the placeholders that any part may use."""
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
