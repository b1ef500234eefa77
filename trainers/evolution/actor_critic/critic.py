"""The critic, which predicts how a response will be rated."""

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
    """What a critic learns from: a case's rating, or its share of a win over a rival."""

    key: str
    case: Case
    value: float
    weight: float = 1.0
    rival: Case | None = None


def worth_keeping(observations: Sequence[Observation]) -> list[Observation]:
    """The latest observations that fit in memory. A metric's go first, since they are cheap."""
    order = sorted(range(len(observations)), key=lambda n: (observations[n].key != METRIC, n))
    return [observations[place] for place in sorted(order[-MEMORY:])]


class Estimate(NamedTuple):
    """A prediction from 0 to 1, with its standard deviation if the critic knows that."""

    mean: float
    spread: float | None = None


class Critic(ABC):
    """Predicts a response's rating. A subclass needs only `score`."""

    @abstractmethod
    def score(self, prompt: str, query: str, response: str) -> float:
        """How good a response is, from 0 to 1."""

    def appraise(self, prompts: Sequence[tuple[str, Sequence[Case]]]) -> list[Estimate]:
        """Estimate how good each prompt is, from some of its responses or from none."""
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
