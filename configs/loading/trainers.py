"""Finding which trainer a config is for."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from coachbox.configs.errors import ConfigError
from coachbox.configs.loading.layers import Layer, locate
from coachbox.configs.loading.problems import MAX_PROBLEMS, problem_line
from coachbox.configs.plugins import TRAINERS, installed, load_plugin, working_plugins
from coachbox.configs.schemas.base import RunConfig
from coachbox.configs.suggestions import nearest, one_of


class HasSchema(Protocol):
    """The part of a `TrainerSpec` that checking a config needs."""

    schema: type[RunConfig]
    variants: Sequence["HasSchema"]


def find_trainer(values: Mapping[str, Any], layers: Sequence[Layer]) -> HasSchema:
    """The trainer that is named, or else the one that these keys are for."""
    name = values.get("trainer")
    if name is None:
        specs = working_plugins(TRAINERS)
    elif isinstance(name, str) and name in installed(TRAINERS):
        specs = {name: load_plugin(TRAINERS, name)}
    else:
        keys, problem = ("trainer",), one_of(name, installed(TRAINERS))
        raise ConfigError(problem_line(locate(layers, keys), keys, problem))
    variants: list[HasSchema] = [variant for spec in specs.values() for variant in spec.variants]
    for variant in variants:
        if variant.schema.claims(values):
            return variant
    found: HasSchema = specs[name or _name_by_keys(specs, dict(values), layers)]
    return found


def _name_by_keys(
    specs: Mapping[str, HasSchema], values: dict[str, Any], layers: Sequence[Layer]
) -> str:
    """The only trainer that takes all these keys, or else the closest, whose errors will help."""
    known = {name: set(spec.schema.known_keys(values)) for name, spec in specs.items()}
    missing = {name: _required_keys(spec.schema) - values.keys() for name, spec in specs.items()}
    fitting = [name for name, keys in known.items() if values.keys() <= keys]
    complete = [name for name in fitting if not missing[name]]
    if len(complete) > 1:
        source = next((layer.source for layer in reversed(layers) if layer.path), None)
        raise ConfigError(
            f"{source or layers[0].source}: trainer is required, since these settings fit several. "
            f"Which is meant: {', '.join(fitting[:-1])} or {fitting[-1]}?"
        )

    def closeness(name: str) -> tuple[int, ...]:
        unknown = [key for key in values if key not in known[name]][:MAX_PROBLEMS]
        misspelt = sum(nearest(key, known[name]) is not None for key in unknown)
        return len(values.keys() & known[name]), misspelt, -len(missing[name]), len(known[name])

    return complete[0] if complete else max(known, key=closeness)


def _required_keys(schema: type[RunConfig]) -> set[str]:
    """The keys that a trainer requires, apart from the environment, which may have a default."""
    return {key for key, field in schema.model_fields.items() if field.is_required()} - {"env"}
