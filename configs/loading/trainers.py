"""Finding which trainer a config is for."""

from collections.abc import Mapping, Sequence
from typing import Any

from coachbox.configs.errors import ConfigError
from coachbox.configs.loading.layers import Layer, locate
from coachbox.configs.loading.problems import MAX_PROBLEMS, problem_line
from coachbox.configs.plugins import TRAINERS, installed, load_plugin, working_plugins
from coachbox.configs.schemas.base import RunConfig
from coachbox.configs.suggestions import nearest, one_of


def find_trainer(values: Mapping[str, Any], layers: Sequence[Layer]) -> Any:
    """The `TrainerSpec` that is named, or else the one that these keys are for."""
    name = values.get("trainer")
    if name is None:
        specs = working_plugins(TRAINERS)
    elif isinstance(name, str) and name in installed(TRAINERS):
        specs = {name: load_plugin(TRAINERS, name)}
    else:
        keys, problem = ("trainer",), one_of(name, installed(TRAINERS))
        raise ConfigError(problem_line(locate(layers, keys), keys, problem))
    for spec in specs.values():
        for variant in spec.variants:
            if variant.schema.claims(values):
                return variant
    return specs[name or _name_by_keys(specs, dict(values), layers)]


def _name_by_keys(specs: Mapping[str, Any], values: dict[str, Any], layers: Sequence[Layer]) -> str:
    """The only trainer that takes all these keys, or else the closest, whose errors will help."""
    known = {name: set(spec.schema.known_keys(values)) for name, spec in specs.items()}
    missing = {name: _required_keys(spec.schema) - values.keys() for name, spec in specs.items()}
    fitting = [name for name, keys in known.items() if values.keys() <= keys]
    complete = [name for name in fitting if not missing[name]]
    if len(complete) > 1:
        raise ConfigError(
            f"{locate(layers, ())}: trainer is required, since these settings fit several. "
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
