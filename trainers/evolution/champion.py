"""The best prompt of a saved population, as something that answers queries."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from pydantic import TypeAdapter, ValidationError

from coachbox.configs.schemas.evolution import EvolutionConfig
from coachbox.llm import Account, LLMClient
from coachbox.runlog.errors import RunError
from coachbox.runlog.storage.checkpoints import Checkpoint
from coachbox.trainers.evolution.actor_critic.candidates import answer
from coachbox.trainers.evolution.backends import ClientBackend
from coachbox.trainers.evolution.loop import LoopState
from coachbox.trainers.evolution.population.genome import PromptGenome
from coachbox.trainers.evolution.population.population import Population
from coachbox.trainers.tasks.answerer import Answerer, Respond
from coachbox.trainers.tasks.datasets.stored import splits_for


@dataclass
class _Saved:
    loop: LoopState


def champion_of(checkpoint: Checkpoint) -> PromptGenome:
    """The prompt that the run would have tested, had it ended there."""
    try:
        saved = TypeAdapter(_Saved).validate_json(checkpoint.state)
        return Population(saved.loop.individuals).best().genome
    except (ValidationError, IndexError):
        raise RunError(f"{checkpoint.path} does not hold a population of prompts.") from None


def load_answerer(checkpoint: Checkpoint, config: EvolutionConfig) -> Answerer:
    """The champion, which answers as it did in its run."""
    genome = champion_of(checkpoint)
    options = {"temperature": config.temperature, "max_tokens": config.max_response_tokens}

    @contextmanager
    def answering(account: Account) -> Iterator[Respond]:
        with ClientBackend(LLMClient(config.get_llm_config(), account)) as backend:
            yield lambda query: answer(backend, genome, query, **options)

    return Answerer(config, splits_for(checkpoint, config), [genome.to_text()], answering)
