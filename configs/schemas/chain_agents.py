"""A chain's agents, in any of the shapes that a file may give them."""

import re
from collections.abc import Mapping
from typing import Any

from coachbox.configs.schemas.base import SettingError, Settings

MAX_AGENTS = 12
_TEXT_KEYS = ("policy", "prompt", "text", "system", "system_prompt", "instructions")
_NAME = re.compile(r"\w([\w -]{0,38}\w)?")
AGENTS_EXAMPLE = "such as {solver: Work it out., checker: Give the final answer.}"


class ChainAgent(Settings):
    """One agent of a chain."""

    name: str
    """What the other agents, the critic and the screens call it."""
    policy: str
    """Its starting text, which is its system prompt."""


def texts_by_name(agents: Any) -> dict[str, str | None]:
    """Read the agents, in order, from a mapping or a list. Raises `SettingError`."""
    if isinstance(agents, Mapping):
        agents = [agents] if "name" in agents else [{name: agents[name]} for name in agents]
    if not isinstance(agents, list | tuple) or not 0 < len(agents) <= MAX_AGENTS:
        raise SettingError(
            "", f"should be 1 to {MAX_AGENTS} names with their texts, {AGENTS_EXAMPLE}"
        )
    texts: dict[str, str | None] = {}
    for name, text in map(_name_and_text, agents):
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise SettingError("", f"has the name {str(name)[:50]!r}. Use a word or two for each")
        if name.lower() == "team":
            raise SettingError("", "can't have one named team, which stands for them all")
        if name.lower() in map(str.lower, texts):
            raise SettingError("", f"has {name} twice. Give each a name of its own")
        if not isinstance(text, str | None):
            raise SettingError(name, "should be a text. Put it in quotes")
        texts[name] = text
    return texts


def _name_and_text(agent: Any) -> tuple[Any, Any]:
    if isinstance(agent, ChainAgent):
        return agent.name, agent.policy
    if not isinstance(agent, Mapping):
        return agent, None
    if "name" in agent:
        name, text = agent["name"], {key: agent[key] for key in agent if key != "name"}
    elif len(agent) == 1:
        [(name, text)] = agent.items()
    else:
        raise SettingError("", f"should give each agent a name and a text, {AGENTS_EXAMPLE}")
    if not isinstance(text, Mapping):
        return name, text
    if len(text) > 1 or not text.keys() <= set(_TEXT_KEYS):
        keys = ", ".join(map(str, text))
        raise SettingError(
            str(name),
            f"should be a text, or have one key such as policy. It has {keys}. Put a text with a "
            "colon in quotes",
        )
    return name, next(iter(text.values()), None)
