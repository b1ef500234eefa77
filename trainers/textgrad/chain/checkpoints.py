"""Answering queries with a saved chain."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Self

from coachbox.configs.loading.loader import checked_config
from coachbox.configs.schemas.chain import ChainConfig
from coachbox.configs.trust import is_code, servers_of, trust_content
from coachbox.llm import Account, Budget, MemoryAccount, require_ready
from coachbox.runlog.errors import RunError
from coachbox.runlog.records.events import Usage
from coachbox.runlog.storage.checkpoints import Checkpoint
from coachbox.trainers.policies.model_overrides import with_config
from coachbox.trainers.policies.teams.roster import texts_of
from coachbox.trainers.policies.teams.trainer import TeamState
from coachbox.trainers.tasks import Example
from coachbox.trainers.tasks.answerer import Answerer, Respond
from coachbox.trainers.tasks.datasets.stored import reads_outside, splits_for
from coachbox.trainers.textgrad.chain.answering import Chain, ChainReplies
from coachbox.trainers.trust import require_trust


class SavedChain:
    """A checkpoint's texts, on the models of its config. Safe across threads."""

    def __init__(self, checkpoint: Checkpoint, account: Account | None, *, trust: bool) -> None:
        config = checked_config(dict(checkpoint.header.config), str(checkpoint.path))
        if not isinstance(config, ChainConfig):
            raise RunError(f"{checkpoint.path} does not hold a chain of agents.")
        self.config = config
        self.texts = texts_of(TeamState.of(checkpoint).team)
        """In order. A query takes one call for each."""
        self.mock = config.get_episode_llm_config().is_mock
        if not (config.metric and config.metric.needs_model):  # The critic's key is not needed.
            acting = config.get_episode_llm_config()
            config = config.model_copy(update={"textgrad_llm_config": acting})
        require_ready(config)
        self._servers = servers_of(*config.models_in_use())
        self._code = [need for need in config.needs_trust if is_code(need)]
        if trust:
            trust_content([*config.key_routes, *self._servers, *self._code])
        require_trust(config.key_routes, str(checkpoint.path), "evaluate it")
        self._checkpoint = checkpoint
        self._own = MemoryAccount(Budget(config.budget_usd, config.budget_tokens))
        self._chain = Chain(config, account or self._own)

    @property
    def usage(self) -> Usage:
        """What it has spent, unless it was given an account."""
        return self._own.total

    def answer(self, query: str) -> str:
        """The last agent's reply, which is empty if it was cut off or refused."""
        return self.replies(query).text

    def replies(self, query: str) -> ChainReplies:
        """Every agent's reply."""
        self._require_trust([query])
        return ChainReplies(self._chain.answer(self.texts, query))

    def scores(self, examples: Sequence[Example]) -> list[float | None]:
        """By the run's metric. None where that could not tell."""
        self._require_trust([example.query for example in examples], self._code)
        attempts = self._chain.attempts(self.texts, examples, self._chain.create_metric())
        return [attempt.score.value if attempt.score else None for attempt in attempts]

    def test_examples(self) -> tuple[Example, ...]:
        """Those that the run held out."""
        return splits_for(self._checkpoint, self.config).test

    @cached_property
    def _own_queries(self) -> set[str]:
        """Those that the chain has brought along, which are no news to its server."""
        if reads_outside(self._checkpoint, self.config):
            return set()
        return {example.query for example in self.test_examples()}

    def _require_trust(self, queries: Sequence[str], code: Sequence[str] = ()) -> None:
        servers = () if self._own_queries.issuperset(queries) else self._servers
        verb = "load it with trust=True, or evaluate it"
        require_trust([*code, *servers], str(self._checkpoint.path), verb)

    def close(self) -> None:
        self._chain.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def chain_from_checkpoint(
    checkpoint: Checkpoint, account: Account | None = None, *, trust: bool = False
) -> SavedChain:
    """Without an account it keeps to its config's budget. Only `scores` runs the user's code."""
    return SavedChain(checkpoint, account, trust=trust)


def load_answerer(checkpoint: Checkpoint, config: ChainConfig) -> Answerer:
    """The saved chain, on the models of this config."""
    moved = with_config(checkpoint, config, Budget())

    @contextmanager
    def answering(account: Account) -> Iterator[Respond]:
        with chain_from_checkpoint(moved, account) as chain:
            yield chain.replies

    splits = splits_for(checkpoint, config)
    with chain_from_checkpoint(moved) as saved:
        return Answerer(config, splits, list(saved.texts.values()), answering)
