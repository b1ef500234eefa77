"""What the teacher does, both where it leads and where the rules lead.

The second half is DAgger (Ross, Gordon and Bagnell, 2011): rules err in places that the teacher's
own episodes never reach, so it is asked what it would do there.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coachbox.configs import EnvConfig
from coachbox.trainers.evaluation.episodes import play_episodes
from coachbox.trainers.policies.policy import Policy, Turn


class StepDemonstrations(NamedTuple):
    """Moments of single agents, each with the teacher's action."""

    observations: NDArray[np.float32]  # [moment, field]
    actions: NDArray[Any]  # [moment]


class Classroom:
    """A player that notes the teacher's choices for some agents, whoever makes the moves."""

    def __init__(self, teacher: Policy, agents: NDArray[np.bool_], pupil: Policy | None) -> None:
        self.teacher_remembers = False
        self._teacher = teacher
        self._agents = agents
        self._pupil = pupil
        self._notes: list[StepDemonstrations] = []

    def act(self, turns: Sequence[Turn]) -> NDArray[Any]:
        # It sees every move, so a recurrent teacher's memory is of the episode as it really went.
        advice = self._teacher.act(turns)
        for turn, actions in zip(turns, advice, strict=True):
            present = turn.env.present()
            noted = self._agents if present is None else self._agents & present
            self._notes.append(
                StepDemonstrations(turn.observations[noted], actions.reshape(-1)[noted])
            )
            self.teacher_remembers |= turn.memory is not None
        return advice if self._pupil is None else self._pupil.act(turns)

    def hold(
        self, env: EnvConfig, seeds: Sequence[int], check: Callable[[], None]
    ) -> StepDemonstrations:
        """Play an episode for each seed, and return the notes."""
        for _ in play_episodes(lambda _: self, env, seeds, check=check):
            pass
        return joined(self._notes)


def joined(lessons: Sequence[StepDemonstrations]) -> StepDemonstrations:
    """All their moments."""
    return StepDemonstrations(*map(np.concatenate, zip(*lessons, strict=True)))


def sample(
    lesson: StepDemonstrations, count: int, random: np.random.Generator
) -> StepDemonstrations:
    """So many moments, drawn with replacement."""
    chosen = random.integers(len(lesson.actions), size=count)
    return StepDemonstrations(lesson.observations[chosen], lesson.actions[chosen])
