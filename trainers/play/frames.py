"""An episode under way, in the plain values that a screen or a printer shows."""

import math
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coachbox.envs.core.spec import Observations
from coachbox.runlog.reading.formatting import short_number
from coachbox.runlog.records.play import ActionOption, Moment, Picture
from coachbox.runlog.records.tabletop import Tabletop
from coachbox.trainers.evaluation.episodes import Episode, LiveEpisode, blaming
from coachbox.trainers.play.observation_text import observation_lines

_PICTURE_SIDE = 480
"""Pictures are scaled down to this many pixels, which is more than a terminal can show."""
_NAME_LENGTH = 13


def moment_of(
    live: LiveEpisode, seen: Observations | None, member: int = 0, *, drawn: bool
) -> Moment:
    """Describe the present step. The observations `seen` are shown if there is nothing to draw."""
    env, episode = live.env, live.episode
    with blaming(episode):
        scene = env.scene() if drawn else None
        picture = _as_picture(env.render()) if drawn and not scene else None
        overview = {name: float(value) for name, value in env.overview().items()}
    bare = not (scene or picture or seen is None)
    return {
        "seed": episode.seed,
        "step": len(episode.actions),
        "reward": 0.0,
        "total_return": episode.total_return,
        "waiting_for": None if live.over else "agent",
        "legal": None,
        "scene": scene,
        "picture": picture,
        "numbers": observation_lines(seen, env.spec, member) if bare else [],
        "overview": overview,
        "last_move": "",
        "seating": "",
        "result": "",
        "went_well": None,
        "tally": "",
    }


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


def _as_picture(image: NDArray[np.uint8] | None) -> Picture | None:
    if image is None:
        return None
    stride = math.ceil(max(image.shape[:2]) / _PICTURE_SIDE)
    small = np.asarray(image[::stride, ::stride, :3], np.uint8)
    return {"width": small.shape[1], "height": small.shape[0], "pixels": small.tobytes()}
