"""An episode as text for a critic."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

from coachbox.trainers.textgrad.prompts.text import figure
from coachbox.trainers.textgrad.team.episodes.dialogue import format_dialogue
from coachbox.trainers.textgrad.team.episodes.transcript import Transcript

_EVERY = 10
_SHOWN_WHOLE = 20
_BEFORE_BEST, _AFTER_BEST = 3, 2
_LINES, _OPENING, _CLOSING = 72, 6, 3
"""For `_both_ends`: the most lines, of which the start gets a sixth and the end a third."""


class TrajectoryFormatter:
    """Writes an episode as text: all of a short one, and chosen steps of a long one.

    Those are evenly spaced steps, and some in a row. If agents are only at times near the action,
    these are the start of a won episode, or else those around its highest return. In other
    environments they are the start and the end.
    """

    @staticmethod
    def format_trajectory(episode: Transcript, agent_id: str | None = None) -> str:
        """Show the state, the reward and the agents near the action, or what `agent_id` saw."""
        transitions, end = episode.get("transitions", []), episode.get("end")
        unit = episode.get("step_name", "cycle")
        returns = list(accumulate(step.get("reward", 0) for step in transitions))
        outcome = {True: ", won", False: ", not won", None: ""}[episode.get("success")]
        total = figure(episode["total_reward"])
        lines = [f"Return {total} after {len(transitions)} {unit}s{outcome}."]
        if episode.get("in_text"):
            return "\n".join(lines + format_dialogue(episode, agent_id))
        places = [
            place
            for place, step in enumerate(transitions)
            if agent_id is None or agent_id in step.get("observations", {})
        ]
        if end is None:
            if agent_id is not None:
                lines.append(f"{agent_id} was near the action in {len(places)} of them.")
            shown = _sample(places, returns, won=bool(episode.get("success")))
        else:
            shown = _both_ends(places, 1 if agent_id else len(transitions[0]["actions"]))
            if len(shown) < len(places):
                lines.append(f"Not every {unit} is shown. {_extremes(transitions, agent_id)}")
        lines.append(f"Each {unit} shows the state before it, the actions, and their reward.")
        before = None
        for place in shown:
            step = transitions[place]
            state = "" if agent_id else _listed(step.get("global_state", {}))
            agents = _agent_lines(step, agent_id)
            same, before = (state, agents) == before, (state, agents)
            if same:
                state, agents = "as above", []
            elif end is not None and not state and len(agents) == 1:
                state, agents = agents[0].strip(), []
            lines.append(
                f"{unit.capitalize()} {step.get('timestep', place)}: {state or 'seen'}; reward "
                f"{figure(step.get('reward', 0))}, return so far {figure(returns[place], 1)}"
            )
            lines += agents
        return "\n".join(lines + (_ending(end, agent_id) if end else []))


def _both_ends(places: Sequence[int], agents: int) -> Sequence[int]:
    count = max(_LINES // agents, 2 * _OPENING)
    if len(places) <= count:
        return places
    ends = {*places[: count // _OPENING], *places[-(count // _CLOSING) :]}
    # An odd stride, so that actions which alternate do not look constant.
    return sorted({*ends, *places[:: len(places) // (count - len(ends)) + 1 | 1]})


def _extremes(transitions: Sequence[Mapping[str, Any]], agent_id: str | None) -> str:
    views = [
        view
        for step in transitions
        for name, view in step["observations"].items()
        if agent_id in (None, name)
    ]
    columns = {field: [view[field] for view in views] for field in views[0]}
    ranges = ", ".join(f"{field} {min(one):g} to {max(one):g}" for field, one in columns.items())
    return f"Over all of them: {ranges}."


def _ending(end: Mapping[str, Any], agent_id: str | None) -> list[str]:
    views = [(n, view) for n, view in end["observations"].items() if agent_id in (None, n)]
    how = "Then time ran out" if end["out_of_time"] else "Then it ended"
    return [how + (", with:" if views else "."), *(f"  {n}: {_listed(v)}" for n, v in views)]


def _sample(places: Sequence[int], returns: Sequence[float], *, won: bool) -> Sequence[int]:
    if len(places) <= _SHOWN_WHOLE:
        return places
    best = max(places, key=returns.__getitem__)
    run = places[:_EVERY] if won else range(best - _BEFORE_BEST, best + _AFTER_BEST + 1)
    return sorted({*places[::_EVERY], places[-1], *(p for p in places if p in run)})


def _agent_lines(step: Mapping[str, Any], agent_id: str | None) -> list[str]:
    """A line for each agent, after one for whatever they all see alike."""
    actions, fired = step.get("actions", {}), step.get("rules", {})
    seen = step.get("observations", {name: {} for name in actions})
    if agent_id is not None:
        seen = {agent_id: seen[agent_id]}
    views = list(seen.values())
    alike = {
        field: value
        for field, value in (views[0].items() if len(views) > 1 else ())
        if all(view.get(field) == value for view in views)
    }
    lines = [f"  all see {_listed(alike)}"] if alike else []
    for name, view in seen.items():
        own = _listed({field: value for field, value in view.items() if field not in alike})
        rule = f" (rule {fired[name]})" if name in fired else ""
        lines.append(f"  {name}: {own} -> {actions.get(name)}{rule}")
    return lines


def _listed(values: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={str(value).removesuffix('.0')}" for name, value in values.items())
