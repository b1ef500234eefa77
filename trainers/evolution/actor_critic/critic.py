"""What predicts how a response will be judged."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

MEMORY = 512
"""The most observations that are kept."""
METRIC = ""
"""The key of an observation that is not a person's."""


class Case(NamedTuple):
    """A prompt's response to a query."""

    prompt: str
    query: str
    response: str


class Observation(NamedTuple):
    """A judgement to learn from: a case's value, or the share by which it beat a rival."""

    key: str
    case: Case
    value: float
    weight: float = 1.0
    rival: Case | None = None


def worth_keeping(observations: Sequence[Observation]) -> list[Observation]:
    """The latest that fit in memory. A metric's are cheap, so they make way for a person's."""
    order = sorted(range(len(observations)), key=lambda n: (observations[n].key != METRIC, n))
    return [observations[place] for place in sorted(order[-MEMORY:])]


class Estimate(NamedTuple):
    """A prediction from 0 to 1, with its standard deviation if the critic knows that."""

    mean: float
    spread: float | None = None


class Critic(ABC):
    """A subclass needs only `score`."""

    @abstractmethod
    def score(self, prompt: str, query: str, response: str) -> float:
        """How good a response is, from 0 to 1."""

    def appraise(self, prompts: Sequence[tuple[str, Sequence[Case]]]) -> list[Estimate]:
        """How good each prompt is, given some of its responses or none."""
        return [
            Estimate(fmean([self.score(*case) for case in cases] or [0.5])) for _, cases in prompts
        ]

    def learn(self, observations: Sequence[Observation]) -> None:  # noqa: B027
        """Add to what has been learned."""

    def forget(self) -> None:  # noqa: B027
        """Go back to having learned nothing."""


class MockCritic(Critic):
    """Gives everything one score. For tests, and the baseline that a real critic must beat."""

    def __init__(self, default_score: float = 0.5) -> None:
        self.default_score = default_score

    def score(self, prompt: str, query: str, response: str) -> float:
        return self.default_score
