"""The best prompt of a saved population, as something that answers queries."""

from collections.abc import Callable, Iterator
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


@contextmanager
def answering(
    genome: PromptGenome, config: EvolutionConfig, account: Account
) -> Iterator[Callable[[str], str]]:
    """From a query to the prompt's response, as in its run. An unusable one is empty."""
    options = {"temperature": config.temperature, "max_tokens": config.max_response_tokens}
    with ClientBackend(LLMClient(config.get_llm_config(), account)) as backend:
        yield lambda query: answer(backend, genome, query, **options).response
