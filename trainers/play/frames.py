"""An episode under way, in the plain values that a screen or a printer shows."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from coachbox.envs import EnvSpec
from coachbox.envs.core.spec import Observations
from coachbox.envs.core.words import has_named_fields
from coachbox.runlog.reading.formatting import short_number
from coachbox.runlog.records.play import ActionOption, Frame
from coachbox.runlog.records.tabletop import Tabletop
from coachbox.trainers.evaluation.episodes import Episode, LiveEpisode, blaming

_PICTURE_SIDE = 480
"""Pictures are scaled down to this many pixels, which is more than a terminal can show."""
_NAME_LENGTH = 13
_LINE_WIDTH = 48
_MOST_NUMBERS = 128
_LONGEST_SIDE = 24
_MOST_PLANES = 9


def frame_of(
    live: LiveEpisode, seen: Observations | None, member: int = 0, *, drawn: bool
) -> Frame:
    """Describe the present step. The observations `seen` are shown if there is nothing to draw."""
    env, episode = live.env, live.episode
    with blaming(episode):
        scene = env.scene() if drawn else None
        picture = _as_picture(env.render()) if drawn and not scene else None
        overview = {name: float(value) for name, value in env.overview().items()}
    bare = not (scene or picture or seen is None)
    return Frame(
        seed=episode.seed,
        step=len(episode.actions),
        total_return=episode.total_return,
        waiting_for=None if live.over else "agent",
        scene=scene,
        picture=picture,
        numbers=_observation_lines(seen, env.spec, member) if bare else [],
        overview=overview,
    )


def table_of(live: LiveEpisode, seat: int | None) -> Tabletop:
    """A card game's table as this seat sees it. With None, all cards are shown."""
    with blaming(live.episode):
        if (table := live.env.tabletop(seat)) is None:
            raise ValueError("it has stopped showing its table")
    return table


def action_words(action: NDArray[Any], options: Sequence[ActionOption]) -> str:
    """One agent's action by its name, or else its numbers."""
    numbers = action.reshape(-1).tolist()
    named = (option["label"] for option in options if option["action"] == numbers)
    return next(named, " ".join(map(short_number, numbers)))


def result_of(episode: Episode, first_name: str) -> tuple[str, bool | None]:
    """How an episode ended for its first policy, and whether that is good."""
    if episode.fault:
        return "aborted", None
    if episode.cut_off:
        return "cut off", None
    if episode.result == "draw":
        return "a draw", None
    if episode.result:
        won = episode.result == "win"
        return f"{first_name} {'won' if won else 'lost'}", won
    if episode.has_goal:
        return "goal reached" if episode.success else "goal not reached", episode.success
    return "ended", None


def table_names(players: Sequence[str]) -> list[str]:
    """A distinct name for each seat, short enough for the log."""
    names = [PurePath(player).name or player for player in players]
    names = ["agent" if len(name) > _NAME_LENGTH else name for name in names]
    alike = len(set(names)) < len(names)
    return [f"{name} {seat}" if alike else name for seat, name in enumerate(names)]


def _as_picture(image: NDArray[np.uint8] | None) -> Image.Image | None:
    if image is None:
        return None
    stride = math.ceil(max(image.shape[:2]) / _PICTURE_SIDE)
    return Image.fromarray(np.asarray(image[::stride, ::stride, :3], np.uint8))


def _observation_lines(observations: Observations, spec: EnvSpec, agent: int) -> list[str]:
    """An agent's observation: named fields in a column, vectors wrapped, small planes as a map."""
    if isinstance(observations, dict):
        return [
            line
            for name, part in observations.items()
            for line in [f"{name}:", *_array_lines(part[agent])]
        ]
    own = np.asarray(observations[agent])
    if not has_named_fields(spec):
        return _array_lines(own)
    width = max(len(field.name) for field in spec.fields)
    return [
        f"{field.name:<{width}}  {short_number(float(value)):>9}"
        for field, value in zip(spec.fields, own, strict=True)
    ]


def _array_lines(array: NDArray[Any]) -> list[str]:
    small = array.ndim > 1 and max(array.shape[:2]) <= _LONGEST_SIDE
    if small and array.ndim == 3 and array.shape[2] <= _MOST_PLANES:
        # Each place shows the number of its strongest plane, from 1.
        planes = np.where(array.any(axis=2), array.argmax(axis=2) + 1, 0)
        return [" ".join(str(plane or ".") for plane in row) for row in planes]
    if array.size > _MOST_NUMBERS:
        shape, low, high = "x".join(map(str, array.shape)), array.min(), array.max()
        return [f"{shape} numbers from {short_number(float(low))} to {short_number(float(high))}"]
    rows = array if small and array.ndim == 2 else array.reshape(1, -1)
    texts = ("  ".join(short_number(float(value)) for value in row) for row in rows)
    return [
        line for text in texts for line in textwrap.wrap(text, _LINE_WIDTH, break_on_hyphens=False)
    ]
