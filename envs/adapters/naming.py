"""Naming an environment's fields and actions, from its config, its attributes or `known.yaml`."""

from dataclasses import replace
from inspect import cleandoc
from typing import Any

from gymnasium.spaces import Box, Discrete

from coachbox.configs.errors import ConfigError
from coachbox.configs.schemas.envs.external import ExternalEnv
from coachbox.configs.schemas.names import checked_names, meanings_of
from coachbox.envs.adapters.known import action_count, known_names
from coachbox.envs.adapters.wrappers import AdaptedEnv
from coachbox.envs.core.spec import EnvSpec, ObservationField
from coachbox.envs.core.words import numbered_fields, plain_briefing, why_unreadable


def named_spec(env: Any, config: ExternalEnv) -> EnvSpec:
    """The environment's spec with names and a briefing. The config's names win over attributes."""
    spec: EnvSpec = env.spec
    if spec.in_text:
        return _described(env, config)
    fields = _names(env, config, "observation_fields")
    # Other libraries use the next two names too, so they count only beside `observation_fields`.
    source = env if fields else None
    if not (fields or spec.fields):
        source = known_names(config, spec)
        fields = _names(source, config, "observation_fields") or _numbered(spec)
    actions = _names(source, config, "action_names")
    world = config.world_description or _attribute(source, "world_description")
    if fields:
        spec = replace(spec, fields=_fields(fields, spec, config))
    if actions and len(actions) != (count := action_count(spec)):
        kind = (
            "discrete actions"
            if isinstance(spec.action_space, Discrete)
            else "dimensions of action"
        )
        raise ConfigError(
            f"action_names: {config.env_id} has {count} {kind}, not {len(actions)}. "
            "Name each, in order."
        )
    if actions and isinstance(spec.action_space, Discrete):
        spec = replace(spec, action_names=tuple(actions))
    if why_unreadable(spec):
        return spec
    briefing = spec.briefing or plain_briefing(spec)
    if actions and isinstance(spec.action_space, Box):
        briefing = replace(briefing, controls=actions)
    elif actions:
        plain = plain_briefing(spec)
        briefing = replace(
            briefing, actions=plain.actions, idle=plain.idle, action_meanings=actions
        )
    if world:
        briefing = replace(briefing, world=cleandoc(str(world)))
    agents = tuple(map(str, _attribute(env, "possible_agents") or ()))
    if len(set(agents)) == spec.num_agents:
        briefing = replace(briefing, agent_names=agents)
    return replace(spec, briefing=briefing)


def _described(env: Any, config: ExternalEnv) -> EnvSpec:
    """The spec of a text environment, which takes only a description."""
    spec: EnvSpec = env.spec
    for key in config.given(["observation_fields", "action_names"]):
        raise ConfigError(f"{key}: {config.env_id} is played in text, and has none. Remove it.")
    world = config.world_description or _attribute(env, "world_description")
    if world and spec.briefing:
        return replace(spec, briefing=replace(spec.briefing, world=cleandoc(str(world))))
    return spec


def _numbered(spec: EnvSpec) -> dict[str, str]:
    seen = spec.observation_space
    is_vector = isinstance(seen, Box) and len(seen.shape) == 1
    return numbered_fields(seen.low.size) if isinstance(seen, Box) and is_vector else {}


def _attribute(env: Any, name: str) -> Any:
    return env.attribute(name) if isinstance(env, AdaptedEnv) else getattr(env, name, None)


def _names(env: Any, config: ExternalEnv, key: str) -> dict[str, str]:
    given = getattr(config, key) or _attribute(env, key)
    try:
        return {} if given is None else meanings_of(checked_names(given))
    except ValueError as error:
        raise ConfigError(f"{config.env_id}: its {key} {error}.") from None


def _fields(
    meanings: dict[str, str], spec: EnvSpec, config: ExternalEnv
) -> tuple[ObservationField, ...]:
    space = spec.observation_space
    if not isinstance(space, Box) or len(space.shape) != 1:
        raise ConfigError(
            f"observation_fields: {config.env_id} does not observe one list of numbers. Make its "
            "space a Box of one axis, as Gymnasium's FlattenObservation does."
        )
    whole = space.low.dtype.kind != "f"
    if len(meanings) != len(space.low):
        one_hot = " A Discrete space gives a 0 or 1 for each of its values." if whole else ""
        raise ConfigError(
            f"observation_fields: {config.env_id} observes {len(space.low)} numbers, not "
            f"{len(meanings)}. Name each, in order.{one_hot}"
        )
    bounds = zip(space.low.tolist(), space.high.tolist(), strict=True)
    return tuple(
        ObservationField(name, meaning, low, high, step=float(whole))
        for (name, meaning), (low, high) in zip(meanings.items(), bounds, strict=True)
    )
