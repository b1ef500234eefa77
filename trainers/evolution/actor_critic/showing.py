"""Which of a query's candidates a person is shown."""

from collections.abc import Sequence
from random import Random

from coachbox.trainers.evolution.actor_critic.candidates import Candidate


def places_to_show(
    candidates: Sequence[Candidate],
    probabilities: Sequence[float],
    exploration: float,
    count: int,
    random: Random,
) -> list[int]:
    """Up to `count`, drawn by the actor's probabilities. They differ in prompt and in response."""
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
