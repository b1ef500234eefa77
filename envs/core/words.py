"""Whether text and rules can play an environment, and a default briefing for one."""

from typing import Any

from gymnasium.spaces import Box, Discrete, Space

from coachbox.configs.schemas.names import as_word, is_word
from coachbox.envs.core.spec import Briefing, EnvSpec

LANDMARKS = ("lowest", "none", "highest")
"""The names that a continuous action's notable values have by default."""
IDLE_NAMES = ("stay", "wait", "noop", "none", "pass", "idle", "nothing", "coast", "hold")
ONLY_A_MODEL = "it is played in text, which takes trainer: textgrad with agent_type: llm"
_NO_BOUND = 1e20
"""Some environments give the largest float in place of infinity."""
_PLAIN_WORLD = "Nothing is told of this world but the names of its fields and actions."


def why_unreadable(spec: EnvSpec) -> str | None:
    """Why text and rules can't play an environment and how to fix that, or None if they can."""
    seen, actions = spec.observation_space, spec.action_space
    if spec.in_text:
        return ONLY_A_MODEL
    if spec.seats > 1:
        return "text and rules can't play a game of several sides. Train it with ppo"
    if not isinstance(seen, Box) or len(seen.shape) != 1:
        return (
            "text and rules need an observation that is one list of named numbers. Make it a Box "
            "of one axis, or on pistonball use --set observation=state"
        )
    if not (isinstance(actions, Discrete) or is_bounded_vector(actions) or spec.briefing):
        return (
            "text and rules need an action that is Discrete, or a Box of bounded numbers. Wrap it "
            "to offer one of those"
        )
    if spec.masked:
        return (
            "text and rules can't heed an action mask. Drop it, and let an illegal action do "
            "nothing"
        )
    if not spec.fields:
        return (
            f"text and rules need a name for each of the {seen.shape[0]} numbers of an "
            "observation. Add observation_fields: [NAME, ...] to the config, or give the "
            "environment that attribute"
        )
    return None


def is_bounded_vector(space: Space[Any]) -> bool:
    """Whether an action is a list of continuous numbers, each between two bounds."""
    if not isinstance(space, Box) or space.low.dtype.kind != "f":
        return False
    return bool(max(abs(space.low).max(), abs(space.high).max()) < _NO_BOUND)


def numbered_fields(count: int) -> dict[str, str]:
    """Names, with no meanings, for an observation that has none."""
    return {f"field_{number}": "" for number in range(count)}


def has_named_fields(spec: EnvSpec) -> bool:
    """Whether it has fields, and they are more than numbered."""
    return [field.name for field in spec.fields] != [*numbered_fields(len(spec.fields))]


def naming_advice(spec: EnvSpec) -> str | None:
    """How to name an environment's fields, if they are only numbered."""
    if has_named_fields(spec) or not spec.fields:
        return None
    return (
        f"The observation's {len(spec.fields)} numbers are called field_0, field_1 and so on. To "
        "name them, start with --set 'observation_fields=[NAME, ...]'."
    )


def plain_briefing(spec: EnvSpec) -> Briefing:
    """A default briefing, made from the spec alone."""
    actions = _actions(spec)
    agents = [f"agent_{number}" for number in range(spec.num_agents)]
    return Briefing(
        world=_PLAIN_WORLD,
        agent_names=tuple(agents) if len(agents) > 1 else ("agent",),
        actions=actions,
        idle=next((name for name in actions if name in IDLE_NAMES), next(iter(actions))),
        controls={f"action_{number}": "" for number in range(sum(spec.action_space.shape or ()))},
    )


def _actions(spec: EnvSpec) -> dict[str, float]:
    space = spec.action_space
    if isinstance(space, Discrete):
        words = map(as_word, spec.action_names or map(str, range(space.n)))
        return {w if is_word(w) else f"action_{w}": number for number, w in enumerate(words)}
    assert isinstance(space, Box)
    if len(space.low) > 1:
        return {"none": 0}
    low, high = float(space.low[0]), float(space.high[0])
    named = dict(zip(LANDMARKS, (low, 0, high), strict=True))
    return {name: value for name, value in named.items() if name != "none" or low < 0 < high}
