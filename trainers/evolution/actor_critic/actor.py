"""The actor, which chooses the response that a person is shown."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from pydantic import JsonValue

from coachbox.trainers.evolution.actor_critic.candidates import Candidate


class ActorStep(NamedTuple):
    """One query's candidates, with the actor's probability and the advantage of each."""

    candidates: Sequence[Candidate]
    probabilities: Sequence[float]
    advantages: Sequence[float]


class Actor(ABC):
    """Gives each of a query's candidates a probability. A subclass needs only `probabilities`."""

    @abstractmethod
    def probabilities(self, candidates: Sequence[Candidate]) -> list[float]:
        """The chance of choosing each of one query's candidates."""

    def temperature(self, candidates: Sequence[Candidate]) -> float:
        """How evenly the chances are spread in this context."""
        return 1.0

    def improve(self, choices: Sequence[ActorStep], clip: float, epochs: int, rate: float) -> None:  # noqa: B027
        """Make clipped policy-gradient steps."""

    def state(self) -> JsonValue:
        """What has been learned, for a checkpoint."""
        return None

    def restore(self, state: JsonValue) -> None:  # noqa: B027
        """Continue from what `state` returned."""


class RandomActor(Actor):
    """Chooses evenly. It is for tests, and the baseline that a real actor must beat."""

    def probabilities(self, candidates: Sequence[Candidate]) -> list[float]:
        return [1 / len(candidates)] * len(candidates)


def sample_candidates(
    candidates: Sequence[Candidate],
    probabilities: Sequence[float],
    exploration: float,
    count: int,
    random: Random,
) -> list[int]:
    """Draw the indices of up to `count` candidates that differ in prompt and in response."""
    usable = [place for place, one in enumerate(candidates) if one.response]
    # A prompt that holds this query among its examples has only to copy the answer.
    fair = [n for n in usable if candidates[n].query not in dict(candidates[n].genome.examples)]
    floor = exploration / len(candidates) + 1e-9
    chances = {
        place: (1 - exploration) * probabilities[place] + floor
        for place in fair or usable or range(len(candidates))
    }
    shown: list[int] = []
    while chances and len(shown) < count:
        shown += random.choices(list(chances), list(chances.values()))
        last = candidates[shown[-1]]
        chances = {
            place: chance
            for place, chance in chances.items()
            if candidates[place].response != last.response
            and candidates[place].genome != last.genome
        }
    random.shuffle(shown)
    return shown
