"""Stepping back and forth through a finished episode, and checking it against its record."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from coachbox.envs import HostEnv
from coachbox.envs.core.masks import legal_choices
from coachbox.runlog.errors import RunError
from coachbox.runlog.records.play import Frame, TableFrame
from coachbox.runlog.records.tabletop import Choice, Tabletop
from coachbox.trainers.evaluation.episodes import Episode, LiveEpisode, as_taken
from coachbox.trainers.play.actions import options_of
from coachbox.trainers.play.frames import action_words, frame_of, result_of, table_names, table_of

_CHOICES_PER_SECOND = 1.0
_JUMPS = 10
_FRAMES_KEPT = 16
"""Going back means replaying from the start, so this many earlier frames are kept on the way."""


class EpisodePlayback:
    """A finished episode as frames. A frame is a step, or in a card game a whole choice."""

    def __init__(
        self, env: HostEnv, recorded: Episode, players: Sequence[str], name: str, *, drawn: bool
    ) -> None:
        """Play it through once. An illegal action raises a `RunError` that starts with `name`."""
        self._env, self._recorded, self._name, self._drawn = env, recorded, name, drawn
        self._options = options_of(env.spec)
        self._kept: dict[int, Frame] = {}
        self.env_name, self.seed, self.game = recorded.env.env_id, recorded.seed, env.spec.seats > 1
        self._rewind()
        self.names = table_names(players)
        self.viewers: Sequence[str] = self.names if env.tabletop(None) else ()
        self.seating = " against ".join(players) if self.game else ""
        self.frames_per_second = _CHOICES_PER_SECOND if self.viewers else env.frames_per_second
        self._steps, self._made, turns = self._index_frames()
        self.last = len(self._steps) - 1
        self.turn_starts: Sequence[int] = (
            [index for index in range(1, len(turns)) if turns[index] != turns[index - 1]]
            if self.viewers
            else range(0, self.last, math.ceil(self.last / _JUMPS) or 1)
        )
        self.replayed = replayed = self._live.episode
        replayed.cut_off = not self._live.over
        self.differences: list[str] = []
        self.fault = self.remark = ""
        first = self.names[replayed.seat] if self.game else ""
        self.result, self.went_well = result_of(replayed, first)
        self._rewind()

    def compare(self, length: object, result: object) -> None:
        """Note whether it ends as recorded. `length` and `result` are what the record states."""
        self.differences = _differences(self._recorded, self.replayed, length, result)
        if self.differences:
            self.fault = f"Not as recorded: {'; '.join(self.differences)}."
        else:
            self.remark = "The replay ends as recorded."

    def frame(self, index: int) -> Frame:
        if index not in self._kept:
            back = index < len(self._live.episode.actions) and self._drawn
            first = max(0, index - _FRAMES_KEPT) if back else index
            self._kept = {one: self._frame(one) for one in range(first, index + 1)}
        return self._kept[index]

    def table(self, index: int, viewer: int | None) -> TableFrame:
        table = table_of(self._at(index), viewer)
        made = self._made[index] if index < self.last else None
        own = (choice for choice in table.choices if made and choice.actions == made.actions)
        near = self._recorded.seat if viewer is None else viewer
        return TableFrame(table, self.names, near, next(own, None))

    def _frame(self, index: int) -> Frame:
        live = self._at(index)
        frame = frame_of(live, live.turn.observations, drawn=self._drawn)
        frame.reward = self._reward
        if index and len(taken := live.episode.actions[-1]) == 1:
            words = action_words(taken[0], self._options)
            frame.last_move = f"{self.names[self._mover]} played {words}" if self.game else words
        return frame

    def _index_frames(self) -> tuple[list[int], list[Choice | None], list[int]]:
        """For each frame: the steps before it, the choice made in it, and its turn."""
        live, actions = self._live, self._recorded.actions
        steps, made, turns = [0], list[Choice | None](), []
        while not live.over and (done := steps[-1]) < len(actions):
            table = table_of(live, None) if self.viewers else None
            choice = _choice_at(table, actions, done) if table else None
            for step in range(done, done + (len(choice.actions) if choice else 1)):
                if not _is_legal(actions[step], self._env):
                    shown = textwrap.shorten(str(actions[step].tolist()), 40, placeholder=" …")
                    raise RunError(
                        f"{self._name}: the action at step {step + 1}, {shown}, is not legal "
                        f"there. The file is damaged, or {self.env_name} has changed since."
                    )
                self._step()
            steps.append(len(live.episode.actions))
            made.append(choice)
            turns.append(table.turn if table else 0)
        return steps, made, turns

    def _rewind(self) -> None:
        recorded = self._recorded
        self._live = LiveEpisode(self._env, recorded.env, recorded.seed, None, recorded.deal)
        self._reward, self._mover = 0.0, 0

    def _step(self) -> None:
        live = self._live
        self._mover = live.seat_to_move
        self._reward = live.step(self._recorded.actions[len(live.episode.actions)])

    def _at(self, index: int) -> LiveEpisode:
        if len(self._live.episode.actions) > self._steps[index]:
            self._rewind()
        while len(self._live.episode.actions) < self._steps[index]:
            self._step()
        return self._live


def _is_legal(actions: NDArray[Any], env: HostEnv) -> bool:
    space = env.spec.action_space
    try:
        if not np.isfinite(actions).all():
            return False
        taken = as_taken(actions, env.spec)
    except (ValueError, TypeError):
        return False
    if isinstance(space, Box):
        return True
    if not (np.array_equal(taken.flat, actions.flat) and all(map(space.contains, taken))):
        return False
    if (legal := env.legal_actions()) is None:
        return True
    allowed = legal_choices(taken, legal) | ~legal.any(axis=-1)
    return bool((allowed if (present := env.present()) is None else allowed[present]).all())


def _choice_at(table: Tabletop, actions: Sequence[NDArray[Any]], step: int) -> Choice | None:
    longest = max((len(choice.actions) for choice in table.choices), default=0)
    coming = [one.item() if one.size == 1 else -1 for one in actions[step : step + longest]]
    return table.choice_begun_by(coming)


def _differences(recorded: Episode, replayed: Episode, length: object, result: object) -> list[str]:
    if replayed.cut_off and not recorded.cut_off:
        return [f"its {len(recorded.actions):,} actions run out before the end"]
    if len(replayed.actions) < len(recorded.actions):
        return [f"it ends after {len(replayed.actions):,} of {len(recorded.actions):,} actions"]
    facts: dict[str, tuple[object, object]] = {
        "length": (length or len(recorded.actions), len(replayed.actions)),
        "result": (result or recorded.result, replayed.result),
        "success": (recorded.success, replayed.success),
        "ending": (recorded.ending or replayed.ending, replayed.ending),
        "last turn": (recorded.turns or replayed.turns, replayed.turns),
    }
    if not math.isclose(recorded.total_return, replayed.total_return, rel_tol=1e-6, abs_tol=1e-6):
        facts["return"] = (f"{recorded.total_return:.7g}", f"{replayed.total_return:.7g}")
    return [f"the {name} is {now}, not {was}" for name, (was, now) in facts.items() if was != now]
