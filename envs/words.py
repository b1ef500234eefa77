"""Which environments text and rules can be written over, and the plain words for one."""

import re

from gymnasium.spaces import Box, Discrete

from coachbox.envs.spec import Briefing, EnvSpec

IDLE_NAMES = ("stay", "wait", "noop", "none", "pass", "idle", "nothing", "coast", "hold")
_PLAIN_WORLD = "Nothing is told of this world but the names of its fields and actions."


def why_unreadable(spec: EnvSpec) -> str | None:
    """What keeps text and rules from playing an environment, and what to do about it."""
    seen, actions = spec.observation_space, spec.action_space
    if spec.seats > 1:
        return "text and rules can't play a game of several sides. Train it with ppo"
    if not isinstance(seen, Box) or len(seen.shape) != 1:
        return (
            "text and rules need an observation that is one list of named numbers. Make it a Box "
            "of one axis, or on pistonball use --set observation=state"
        )
    if not isinstance(actions, Discrete) and not spec.briefing:
        return "text and rules need a Discrete action space. Wrap it to offer a few fixed actions"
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


def plain_briefing(spec: EnvSpec) -> Briefing:
    """All that can be said of an environment with discrete actions from its spec alone."""
    assert isinstance(spec.action_space, Discrete)
    names = [*map(as_word, spec.action_names)] or [
        f"action_{number}" for number in range(spec.action_space.n)
    ]
    agents = [f"agent_{number}" for number in range(spec.num_agents)]
    return Briefing(
        world=_PLAIN_WORLD,
        agent_names=tuple(agents) if len(agents) > 1 else ("agent",),
        actions={name: number for number, name in enumerate(names)},
        idle=next((name for name in names if name in IDLE_NAMES), names[0]),
    )


def as_word(name: str) -> str:
    """A name as rules write it: `Push left` is `push_left`."""
    return re.sub(r"\W+", "_", name.lower()).strip("_")
