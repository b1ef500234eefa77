"""A saved prompt or chain, as something that answers queries."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial

from coachbox.cli.estimates import Calls
from coachbox.cli.terms import ModelOverrides, with_config
from coachbox.configs.schemas.chain import ChainConfig
from coachbox.configs.schemas.evolution import EvolutionConfig
from coachbox.configs.schemas.llm import LLMConfig
from coachbox.llm import Account, Budget
from coachbox.llm.sizes import likely_tokens
from coachbox.runlog.storage.checkpoints import Checkpoint
from coachbox.trainers.tasks import Splits, load_splits
from coachbox.trainers.textgrad.chain.start import run_of, splits_of

Respond = Callable[[str], str]
"""From a query to its response, on any thread. An unusable one is empty."""


@dataclass(frozen=True)
class Answerer:
    """Nothing is started before `open`."""

    config: EvolutionConfig | ChainConfig
    splits: Splits
    texts: list[str]
    """What is read with a query, in each of the calls that it takes."""
    open: Callable[[Account], AbstractContextManager[Respond]]

    @property
    def judge(self) -> LLMConfig:
        """The model that its run judges with."""
        return self.config.models_in_use()[1]

    def likely_calls(self, queries: int, tokens: int) -> list[Calls]:
        """For so many queries of so many tokens. An agent also reads the replies before its own."""
        model, longest = self.config.models_in_use()[0], self.config.max_response_tokens
        reads = [likely_tokens(text) + tokens for text in self.texts]
        return [
            Calls(
                "actor", model, (queries, queries), (own // 2, 2 * own + n * longest), (1, longest)
            )
            for n, own in enumerate(reads)
        ]


def answerer_of(checkpoint: Checkpoint, terms: ModelOverrides) -> Answerer:
    """Its data is the run's own copy. A checkpoint that has left its run splits the file again."""
    config = terms.config_of(checkpoint)
    assert isinstance(config, EvolutionConfig | ChainConfig)
    splits = splits_of(run_of(checkpoint)) or load_splits(
        config, config.seed, validate=config.metric is not None
    )
    if isinstance(config, ChainConfig):
        return _chain(with_config(checkpoint, config, Budget()), config, splits)
    from coachbox.trainers.evolution.champion import answering, champion_of

    genome = champion_of(checkpoint)
    return Answerer(config, splits, [genome.to_text()], partial(answering, genome, config))


def _chain(checkpoint: Checkpoint, config: ChainConfig, splits: Splits) -> Answerer:
    from coachbox.trainers.textgrad.chain.checkpoints import chain_from_checkpoint

    @contextmanager
    def answering(account: Account) -> Iterator[Respond]:
        with chain_from_checkpoint(checkpoint, account) as chain:
            yield chain.answer

    with chain_from_checkpoint(checkpoint) as saved:
        return Answerer(config, splits, list(saved.texts.values()), answering)
