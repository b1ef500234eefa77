"""Paying for model calls that a person has asked for beside training."""

import threading
from contextlib import AbstractContextManager

from coachbox.runlog.records.calls import Call
from coachbox.runlog.records.events import Level, Usage
from coachbox.runlog.storage.ledger import PaidReply
from coachbox.runlog.storage.spending import Budget, OverBudgetError, added
from coachbox.trainers.host.context import RunContext


class Allowance:
    """The run's account, for at most half of what its budget has left, so that a look at the
    policy never ends the run. Its calls go on during a pause."""

    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._thread = threading.current_thread()
        self.budget = context.budget
        spent, (usd, tokens) = context.view.usage or Usage(), (self.budget.usd, self.budget.tokens)
        self._share = Budget(
            usd and (usd - spent.cost_usd) / 2,
            tokens and (tokens - spent.input_tokens - spent.output_tokens) // 2,
        )
        self._used = Usage()
        self._held: dict[str, Usage] = {}
        self._changing = threading.Lock()

    def check(self) -> None:
        # The other threads end with their batch, which this one calls off.
        if threading.current_thread() is self._thread:
            self._context.check()

    def log(self, message: str, level: Level = "info") -> None:
        self._context.log(message, level)

    def waiting_for_server(self, detail: str) -> AbstractContextManager[None]:
        return self._context.waiting_for_server(detail)

    def try_reserve(
        self, worst_case: Usage, role: str | None = None, agent: str | None = None
    ) -> str | None:
        with self._changing:
            if self._share.exceeded_by(added(self._used, worst_case)):
                raise OverBudgetError("it could take over half of what is left of the budget")
            if self._share.exceeded_by(added(self._used, worst_case, *self._held.values())):
                return None
            if reservation := self._context.try_reserve(worst_case, role, agent):
                self._held[reservation] = worst_case
            return reservation

    def settle(self, reservation: str, actual: Usage, reply: PaidReply | None = None) -> None:
        self._context.settle(reservation, actual, reply)
        with self._changing:
            del self._held[reservation]
            self._used = added(self._used, actual)

    def paid_reply(self, key: str) -> PaidReply | None:
        return self._context.paid_reply(key)

    def record_call(self, call: Call) -> None:
        self._context.record_call(call)
