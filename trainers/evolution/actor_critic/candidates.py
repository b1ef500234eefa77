"""Responses of several prompts to one query."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from coachbox.trainers.evolution.actor_critic.critic import Case
from coachbox.trainers.evolution.backends import LLMBackend
from coachbox.trainers.evolution.parallel import map_parallel
from coachbox.trainers.evolution.population.genome import PromptGenome

_RESAMPLING_TEMPERATURE = 0.8


@dataclass
class Candidate:
    """A response, with what the actor knows of it and of its prompt."""

    genome: PromptGenome
    query: str
    response: str
    problem: str | None = None
    critic_score: float = 0.5
    fitness: float = 0.0
    uncertainty: float = 0.0
    trials: int = 0

    @property
    def text(self) -> str:
        return self.response

    @property
    def case(self) -> Case:
        return Case(self.genome.to_text(), self.query, self.response)


def answer(llm: LLMBackend, genome: PromptGenome, query: str, **options: Any) -> Candidate:
    """One prompt's response. Its examples go as earlier turns of the chat."""
    reply = llm.complete(query, system=genome.system or None, turns=genome.examples, **options)
    return Candidate(genome, query, reply.text.strip(), reply.problem)


def generate_candidates_parallel(
    llm: LLMBackend,
    prompts: Sequence[PromptGenome | str],
    query: str,
    num_candidates: int | None = None,
    max_workers: int | None = None,
    **options: Any,
) -> list[Candidate]:
    """Get a response from each prompt in turn. A prompt's further responses are sampled."""
    genomes = [PromptGenome.from_text(one) if isinstance(one, str) else one for one in prompts]

    def generate(number: int) -> Candidate:
        turn, place = divmod(number, len(genomes))
        again = {
            "temperature": options.get("temperature") or _RESAMPLING_TEMPERATURE,
            "draw": str(turn),
        }
        return answer(llm, genomes[place], query, **options | (again if turn else {}))

    count = (num_candidates or len(genomes)) if genomes else 0
    return map_parallel(generate, range(count), max_workers, llm.check)


def generate_candidates(
    llm: LLMBackend,
    prompts: Sequence[PromptGenome | str],
    query: str,
    num_candidates: int | None = None,
    **options: Any,
) -> list[Candidate]:
    """`generate_candidates_parallel`, one call at a time."""
    return generate_candidates_parallel(llm, prompts, query, num_candidates, 1, **options)
