"""An episode as plain data: what each step looked like, and which rule decided each action."""

import io
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from coachbox.envs import EnvSpec
from coachbox.trainers.evaluation.episodes import Episode, blaming, open_env, replay
from coachbox.trainers.policies.rules.language import Rules, briefing_of
from coachbox.trainers.policies.rules.table import RuleTable

Transcript = dict[str, Any]


class _State(NamedTuple):
    """The environment before a step, or after the last."""

    seen: NDArray[Any]  # [agent, field]
    present: NDArray[np.bool_] | None
    overview: dict[str, float]


def transcribe(episode: Episode, rules: Sequence[Rules] | None = None) -> Transcript:
    """Replay an episode, and record each step. Only agents near the action have observations."""
    with open_env(episode.env) as env, blaming(episode):
        spec, steps = env.spec, []
        states = [_State(env.reset(episode.seed), env.present(), env.overview())]
        for actions in episode.actions:
            steps.append(env.step(actions))
            states.append(_State(steps[-1].observations, env.present(), env.overview()))

    briefing = briefing_of(spec)
    names = briefing.agent_names
    table = RuleTable.of(rules, spec) if rules else None
    words = {value: name for name, value in briefing.actions.items()}
    discrete = isinstance(spec.action_space, Discrete)
    described = _described(spec, states, rules or ())
    transitions = []
    for timestep, (actions, step) in enumerate(zip(episode.actions, steps, strict=True)):
        chosen = [words[one] if discrete else _rough(one) for one in actions.tolist()]
        transition = {
            "timestep": timestep,
            **described[timestep],
            "actions": dict(zip(names, chosen, strict=True)),
        }
        if table is not None:
            fired = table.fired(states[timestep].seen, states[max(0, timestep - 1)].seen) + 1
            transition["rules"] = dict(zip(names, fired.tolist(), strict=True))
        transitions.append({**transition, "reward": step.reward})
    transcript: Transcript = {
        "seed": episode.seed,
        "total_reward": episode.total_return,
        "num_steps": len(transitions),
        "success": episode.success if episode.has_goal or episode.success else None,
        "step_name": briefing.step_name,
        "transitions": transitions,
    }
    if briefing.attention is None:
        transcript["end"] = {**described[-1], "out_of_time": not steps[-1].terminated}
    return transcript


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


def _described(spec: EnvSpec, states: Sequence[_State], rules: Sequence[Rules]) -> list[Transcript]:
    """Record each state, with the digits that each field's range needs."""
    briefing, fields = briefing_of(spec), [field.name for field in spec.fields]
    limits = {one.threshold for own in rules for rule in own for one in rule.when}
    edges = {field: [one[1] for one in limits if one and one[0] == field] for field in fields}
    rows = np.concatenate([state.seen for state in states])
    digits = dict(zip(fields, map(_digits, rows.T), strict=True))
    # An overview may only repeat what the one agent sees.
    overall = {
        name: _digits([state.overview.get(name, value) for state in states])
        for name, value in states[0].overview.items()
        if spec.num_agents > 1 or name not in fields
    }

    def describe(state: _State) -> dict[str, Any]:
        near = np.ones(spec.num_agents, bool) if state.present is None else state.present
        if briefing.attention:
            near = near & (state.seen[:, fields.index(briefing.attention)] != 0)
        return {
            "global_state": {
                name: _short(value, digits=overall[name])
                for name, value in state.overview.items()
                if name in overall
            },
            "observations": {
                briefing.agent_names[agent]: {
                    field: _short(value, edges[field], digits[field])
                    for field, value in zip(fields, state.seen[agent].tolist(), strict=True)
                }
                for agent in np.flatnonzero(near)
            },
        }

    return [describe(state) for state in states]


def _rough(action: list[float]) -> float | list[float]:
    numbers = [float(f"{number:.3g}") for number in action]
    return numbers if len(numbers) > 1 else numbers[0]


def _digits(values: ArrayLike) -> int:
    """The decimals that divide these values' range into at least a hundred steps."""
    numbers = np.asarray(values, np.float64)
    numbers = numbers[np.isfinite(numbers)]
    scale = (np.ptp(numbers) or abs(numbers[0])) if numbers.size else 0
    return max(1, 2 - math.floor(math.log10(scale))) if scale else 1


def _short(value: float, edges: Sequence[float] = (), digits: int = 1) -> float:
    """Round a value, but never onto or across a rule's threshold."""
    for more in range(6):
        short = round(value, digits + more) + 0.0
        if all(np.sign(short - edge) == np.sign(value - edge) for edge in edges):
            return short
    return value
