"""What a client needs from whoever pays for its calls."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol

from coachbox.runlog.records.calls import Call, read_calls
from coachbox.runlog.records.events import Level, Usage
from coachbox.runlog.storage.directory import RunDirectory
from coachbox.runlog.storage.ledger import PaidReply
from coachbox.runlog.storage.spending import Budget, Spending


class Account(Protocol):
    """A run's `RunContext` is one. Every method may be called from any thread."""

    budget: Budget

    def check(self) -> None:
        """Wait out a pause, and raise if the work must end."""

    def log(self, message: str, level: Level = "info") -> None:
        """Tell a person."""

    def waiting_for_server(self, detail: str) -> AbstractContextManager[None]:
        """Save the work, and show that it waits during the block. `detail` follows "Waiting"."""

    def try_reserve(
        self, worst_case: Usage, role: str | None = None, agent: str | None = None
    ) -> str | None:
        """An id for `settle`, or None while calls in flight hold the room, or `OverBudgetError`."""

    def settle(self, reservation: str, actual: Usage, reply: PaidReply | None = None) -> None:
        """Record what a reserved call cost, together with what it bought."""

    def paid_reply(self, key: str) -> PaidReply | None:
        """The reply that was settled under this key."""

    def record_call(self, call: Call) -> None:
        """Keep a call for a person to read."""


class MemoryAccount:
    """An account outside any run. It keeps to a budget, and logs to `coachbox.llm`."""

    def __init__(self, budget: Budget | None = None) -> None:
        self.budget = budget or Budget()
        self._spending = Spending()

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
        """Nothing stops the work but Ctrl-C, which Python raises by itself."""

    def log(self, message: str, level: Level = "info") -> None:
        logging.getLogger("coachbox.llm").log(getattr(logging, level.upper()), message)

    @contextmanager
    def waiting_for_server(self, detail: str) -> Iterator[None]:
        self.log(f"Waiting {detail}.", "warning")
        yield

    def try_reserve(
        self, worst_case: Usage, role: str | None = None, agent: str | None = None
    ) -> str | None:
        return self._spending.try_reserve(worst_case, self.budget, role, agent)

    def settle(self, reservation: str, actual: Usage, reply: PaidReply | None = None) -> None:
        self._spending.settle(reservation, actual, reply)

    def paid_reply(self, key: str) -> PaidReply | None:
        return self._spending.replies.get(key)

    def record_call(self, call: Call) -> None:
        logging.getLogger("coachbox.llm").debug("%r", call)


def has_had_an_answer(account: Account, model_name: str) -> bool:
    """Whether the account is a run's, and this model has answered it on any of its hosts."""
    run = getattr(account, "run", None)
    calls = read_calls(run.calls) if isinstance(run, RunDirectory) else ()
    return any(call.model == model_name and call.problem is None for call in calls)
