"""Write the manual's generated tables: `python docs/generate.py`.

The settings come from the schemas' field docstrings and defaults, and the commands from their help.
Each table stands in its page between two `generated` comments. The rest is written by hand.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from typer.main import get_command

from coachbox.cli.main import app
from coachbox.configs.schemas.evolution import EvolutionConfig
from coachbox.tui.steering.field_docs import description

FOLDER = Path(__file__).parent
GENERATED = re.compile(r"(<!--generated:(\S+)-->\n).*?(<!--/generated-->)", re.DOTALL)
"""A comment names `commands`, or a schema as `MODULE:CLASS` under `coachbox.configs`."""
NOT_LISTED = {"env", "env_id", "trainer"}
"""These keys choose a schema, so the page's own text explains them."""


def regenerated(page: Path) -> str:
    """The page's text with each generated table brought up to date."""
    text = page.read_text()
    names = [match[2] for match in GENERATED.finditer(text)]
    schemas = {
        name: resolve_name(f"coachbox.configs.{name}") for name in names if name != "commands"
    }

    def replace(match: re.Match[str]) -> str:
        if match[2] == "commands":
            table = commands_table()
        else:
            table = settings_table(schemas[match[2]], list(schemas.values()))
        return f"{match[1]}\n{table}\n\n{match[3]}"

    return GENERATED.sub(replace, text)


def commands_table() -> str:
    rows = ["| Command | What it does |", "|---|---|"]
    for name, command in get_command(app).commands.items():
        arguments = [one.metavar for one in command.params if one.param_type_name == "argument"]
        summary = " ".join(command.help.partition("\n\n")[0].split())
        rows.append(f"| `{' '.join([name, *arguments])}` | {summary} |")
    return "\n".join(rows)


def settings_table(schema: type[BaseModel], listed: list[type[BaseModel]]) -> str:
    """A row for each of a schema's keys, except those that a listed base class has shown."""
    bases = [base for base in schema.__mro__[1:] if base in listed]
    rows, other_defaults = ["| Key | Default | Meaning |", "|---|---|---|"], []
    for name, field in schema.model_fields.items():
        if name in NOT_LISTED:
            continue
        base = next((base for base in bases if name in base.model_fields), None)
        if base is None or meaning(base, name) != meaning(schema, name):
            key = f"`{field.alias or name}`{change_mark(schema, name)}"
            rows.append(f"| {key} | {default(field)} | {meaning(schema, name)} |")
        elif default(base.model_fields[name]) != default(field):
            other_defaults.append(f"`{name}` is {default(field)}")
    if other_defaults:
        rows.append(f"\nBy default, {', '.join(other_defaults)}.")
    return "\n".join(rows).replace("|  |", "| |")


def change_mark(schema: type[BaseModel], name: str) -> str:
    """Two ticks for a key that a live trainer takes at once, and one for any other that changes."""
    for group, field in EvolutionConfig.model_fields.items():
        if field.annotation is schema:
            schema, name = EvolutionConfig, f"{group}.{name}"
    if name in getattr(schema, "in_place", ()):
        return " ✓✓"
    return " ✓" if name.partition(".")[0] in getattr(schema, "changeable", ()) else ""


def default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if value in (None, (), {}) or isinstance(value, BaseModel):
        return ""
    if isinstance(value, float):
        return f"{value:g}"
    spelling = json.dumps(value).replace('"', "")
    return spelling if isinstance(value, int) else f"`{spelling}`"


def meaning(schema: type[BaseModel], name: str) -> str:
    """A field's docstring, with the choices and the upper limit that it does not mention."""
    field = schema.model_fields[name]
    if not (text := description(schema, name)):
        raise ValueError(f"{schema.__name__}.{name} needs a docstring.")
    sentences = [text]
    values = list(choices(field.annotation))
    if not all(str(value) in text for value in values):
        sentences.append(f"One of {', '.join(f'`{value}`' for value in values)}.")
    for limit in (rule.le for rule in field.metadata if hasattr(rule, "le")):
        if limit > 1 and str(limit) not in text:
            sentences.append(f"At most {limit}.")
    return " ".join(sentences)


def choices(annotation: Any) -> Iterator[object]:
    for part in get_args(annotation):
        if get_origin(annotation) is Literal:
            yield part
        else:
            yield from choices(part)


if __name__ == "__main__":
    for page in FOLDER.glob("*.md"):
        page.write_text(regenerated(page))
