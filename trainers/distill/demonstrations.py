"""Recording the teacher's actions, in its own episodes and in those that the rules play.

The latter is DAgger (Ross, Gordon and Bagnell, 2011): rules err in states that the teacher's own
episodes never reach, so it is asked what it would do there.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coachbox.configs import EnvConfig
from coachbox.trainers.evaluation.episodes import play_episodes
from coachbox.trainers.policies.policy import Policy, Turn


class StepDemonstrations(NamedTuple):
    """Observations of single agents, each with the teacher's action."""

    observations: NDArray[np.float32]  # [step, field]
    actions: NDArray[Any]  # [step]

    def at(self, steps: NDArray[Any]) -> "StepDemonstrations":
        return StepDemonstrations(self.observations[steps], self.actions[steps])


class TeacherRecorder:
    """A policy that records the teacher's actions for some agents, and plays the student's."""

    def __init__(self, teacher: Policy, agents: NDArray[np.bool_], student: Policy | None) -> None:
        """Without a `student`, the teacher plays."""
        self.teacher_remembers = False
        self._teacher, self._agents, self._student = teacher, agents, student
        self._steps: list[StepDemonstrations] = []

    def act(self, turns: Sequence[Turn]) -> NDArray[Any]:
        # It sees every move, so a recurrent teacher's memory is of the episode as it really went.
        advice = self._teacher.act(turns)
        for turn, actions in zip(turns, advice, strict=True):
            present = turn.env.present()
            mask = self._agents if present is None else self._agents & present
            self._steps.append(StepDemonstrations(turn.observations, actions.ravel()).at(mask))
            self.teacher_remembers |= turn.memory is not None
        return advice if self._student is None else self._student.act(turns)

    def record(
        self, env: EnvConfig, seeds: Sequence[int], check: Callable[[], None]
    ) -> StepDemonstrations:
        """Play an episode for each seed, and return the teacher's actions in them."""
        for _ in play_episodes(lambda _: self, env, seeds, check=check):
            pass
        return concatenated(self._steps)


def concatenated(parts: Sequence[StepDemonstrations]) -> StepDemonstrations:
    return StepDemonstrations(*map(np.concatenate, zip(*parts, strict=True)))
