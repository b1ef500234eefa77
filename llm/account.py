"""The account that pays for a client's calls."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol, runtime_checkable

from coachbox.llm.batches import BackgroundCall
from coachbox.llm.messages import Reply
from coachbox.runlog.records.calls import Call
from coachbox.runlog.records.events import Level, Usage
from coachbox.runlog.storage.ledger import PaidReply
from coachbox.runlog.storage.spending import Budget, Spending


class Account:
    """Enforces a budget and remembers paid replies. Safe across threads.

    This base class lives in memory, and logs to `coachbox.llm`. A run's `RunAccount` uses the
    ledger.
    """

    def __init__(self, budget: Budget | None = None, spending: Spending | None = None) -> None:
        self.budget = budget or Budget()
        self._spending = spending or Spending()
        self.purchases: dict[str, BackgroundCall[Reply]] = {}
        """The replies that its clients are buying, by key, so that each is paid for once."""

    @property
    def total(self) -> Usage:
        return self._spending.total

    @property
    def by_role(self) -> dict[str, Usage]:
        return dict(self._spending.by_role)

    @property
    def by_agent(self) -> dict[str, Usage]:
        return dict(self._spending.by_agent)

    def check(self) -> None:
        """Called while a call waits. It may wait out a pause, or raise to end the work."""

    def log(self, message: str, level: Level = "info") -> None:
        logging.getLogger("coachbox.llm").log(getattr(logging, level.upper()), message)

    @contextmanager
    def waiting_for_server(self, detail: str) -> Iterator[None]:
        """Show that the work waits during the block. `detail` follows "Waiting"."""
        self.log(f"Waiting {detail}.", "warning")
        yield

    def try_reserve(
        self, worst_case: Usage, role: str | None = None, agent: str | None = None
    ) -> str | None:
        """An id for `settle`, or None while calls in flight hold the room, or `OverBudgetError`."""
        return self._spending.try_reserve(worst_case, self.budget, role, agent)

    def settle(self, reservation: str, actual: Usage, reply: PaidReply | None = None) -> None:
        """Record what a reserved call cost, together with what it bought."""
        self._spending.settle(reservation, actual, reply)

    def paid_reply(self, key: str) -> PaidReply | None:
        """The reply that was settled under this key."""
        return self._spending.replies.get(key)

    def is_repeat(self, key: str) -> bool:
        """Whether this reply was bought by interrupted work that is being repeated."""
        return False

    def record_call(self, call: Call) -> None:
        """Keep a call for a person to read."""
        logging.getLogger("coachbox.llm").debug("%r", call)

    def has_had_an_answer(self, model_name: str) -> bool:
        """Whether this model answered before the present process began."""
        return False


MemoryAccount = Account


@runtime_checkable
class Payer(Protocol):
    """Whatever holds an account, such as a `RunContext`."""

    @property
    def account(self) -> Account: ...
