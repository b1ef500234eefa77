"""The names and descriptions that come with well-known environments, from `known.yaml`."""

import re
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import yaml
from gymnasium.spaces import Discrete

from coachbox.configs.schemas.envs.external import ExternalEnv
from coachbox.envs.core.spec import EnvSpec


def known_names(config: ExternalEnv, spec: EnvSpec) -> SimpleNamespace | None:
    """What such an environment would have as attributes, unless its settings have changed it."""
    known = _known().get(re.sub(r"_v(\d+)$", r"-v\1", config.name))
    if not known or config.wrappers or spec.seats > 1:
        return None
    fields = _repeated(known["fields"], spec.num_agents)
    if spec.observation_space.shape != (len(fields),):
        return None
    actions = known.get("actions" if isinstance(spec.action_space, Discrete) else "controls", {})
    world = known["world"].strip()
    if config.env_kwargs:
        world += f" That is with the usual settings, and here these differ: {config.env_kwargs}."
    return SimpleNamespace(
        observation_fields=fields,
        action_names=actions if len(actions) == action_count(spec) else None,
        world_description=world,
    )


def action_count(spec: EnvSpec) -> int:
    """How many names the actions take: one for each choice, or for each dimension."""
    space = spec.action_space
    return int(space.n) if isinstance(space, Discrete) else space.shape[0]


@cache
def _known() -> dict[str, Any]:
    text = Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8")
    known: dict[str, Any] = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return known


def _repeated(fields: dict[str, Any], agents: int) -> dict[str, str]:
    """Repeat each group of fields that has a `repeat`, with its `#` as 1, 2 and so on."""
    results = {}
    for name, meaning in fields.items():
        if isinstance(meaning, str):
            results[name] = meaning
            continue
        count = {"agents": agents, "others": agents - 1}.get(meaning["repeat"], meaning["repeat"])
        for number in map(str, range(1, count + 1)):
            for part, text in meaning["fields"].items():
                results[part.replace("#", number)] = text.replace("#", number)
    return results
