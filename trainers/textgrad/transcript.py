"""An episode as plain data: what each step looked like, and which rule decided each action."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from PIL import Image

from coachbox.trainers.policies.episodes import Episode, open_env, replay
from coachbox.trainers.policies.rule_table import RuleTable
from coachbox.trainers.policies.rules import Rules, briefing_of

Transcript = dict[str, Any]


def transcribe(episode: Episode, rules: Sequence[Rules] | None = None) -> Transcript:
    """Play an episode again and note it down. Only agents near the action have observations."""
    transitions = []
    with open_env(episode.env) as env:
        spec, briefing = env.spec, briefing_of(env.spec)
        names, fields = briefing.agent_names, [field.name for field in spec.fields]
        table = RuleTable.of(rules, spec) if rules else None
        conditions = {one for own in rules or () for rule in own for one in rule.when}
        edges = {field: [c.value for c in conditions if c.field == field] for field in fields}
        words = {value: name for name, value in briefing.actions.items()}
        discrete = isinstance(spec.action_space, Discrete)

        seen = env.reset(episode.seed)
        for timestep, actions in enumerate(episode.actions):
            near = np.flatnonzero(seen[:, fields.index(briefing.attention)])
            chosen = [words[a] if discrete else round(a, 2) for a in actions.ravel().tolist()]
            transition: dict[str, Any] = {
                "timestep": timestep,
                "global_state": {name: _short(value) for name, value in env.overview().items()},
                "observations": {
                    names[agent]: {
                        field: _short(value, edges[field])
                        for field, value in zip(fields, seen[agent].tolist(), strict=True)
                    }
                    for agent in near
                },
                "actions": dict(zip(names, chosen, strict=True)),
            }
            if table is not None:
                transition["rules"] = dict(
                    zip(names, (table.fired(seen) + 1).tolist(), strict=True)
                )
            step = env.step(actions)
            seen = step.observations
            transitions.append({**transition, "reward": step.reward})
    return {
        "seed": episode.seed,
        "total_reward": episode.total_return,
        "num_steps": len(transitions),
        "success": episode.success,
        "transitions": transitions,
    }


def frames_of(episode: Episode, count: int, size: tuple[int, int]) -> tuple[bytes, ...]:
    """Evenly spaced pictures that end with the last, as PNGs that fit in `size`."""
    wanted = np.linspace(len(episode.actions), 0, count).round()
    frames = []
    for timestep, env in enumerate(replay(episode)):
        if timestep in wanted and (frame := env.render()) is not None:
            picture, file = Image.fromarray(frame), io.BytesIO()
            picture.thumbnail(size)
            picture.save(file, "PNG")
            frames.append(file.getvalue())
    return tuple(frames)


def _short(value: float, edges: Sequence[float] = ()) -> float:
    """Rounded, but never onto or across a threshold of a rule."""
    for digits in range(1, 7):
        short = round(value, digits) + 0.0
        if all(np.sign(short - edge) == np.sign(value - edge) for edge in edges):
            return short
    return value
