"""What chooses the response that a person is shown."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import JsonValue

from coachbox.trainers.evolution.actor_critic.candidates import Candidate


class Lesson(NamedTuple):
    """One choice, and how much better than its fellows each candidate turned out."""

    candidates: Sequence[Candidate]
    probabilities: Sequence[float]
    advantages: Sequence[float]


class Actor(ABC):
    """A subclass needs only `probabilities`."""

    @abstractmethod
    def probabilities(self, candidates: Sequence[Candidate]) -> list[float]:
        """The chance of choosing each of one query's candidates."""

    def temperature(self, candidates: Sequence[Candidate]) -> float:
        """How evenly the chances are spread in this context."""
        return 1.0

    def improve(self, lessons: Sequence[Lesson], clip: float, epochs: int, rate: float) -> None:  # noqa: B027
        """Make clipped policy-gradient steps."""

    def state(self) -> JsonValue:
        """What has been learned, for a checkpoint."""
        return None

    def restore(self, state: JsonValue) -> None:  # noqa: B027
        """Take what `state` gave."""


class RandomActor(Actor):
    """Chooses evenly. It is for tests, and the baseline that a real actor must beat."""

    def probabilities(self, candidates: Sequence[Candidate]) -> list[float]:
        return [1 / len(candidates)] * len(candidates)
