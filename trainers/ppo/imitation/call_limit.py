"""Paying for a teacher that asks a model for its actions."""

import threading

from coachbox.runlog.records.events import Usage
from coachbox.runlog.storage.spending import OverBudgetError
from coachbox.trainers.host import RunContext


class OutOfCallsError(OverBudgetError):
    """It ends the teaching, where a spent budget ends the run."""


class CallLimit:
    """The run's account, for at most so many calls over all of its resumes."""

    def __init__(self, context: RunContext, calls: int) -> None:
        self.budget = context.budget
        self.check, self.log, self.settle = context.check, context.log, context.settle
        self.paid_reply, self.record_call = context.paid_reply, context.record_call
        self.waiting_for_server = context.waiting_for_server
        self._context = context
        self._left = calls - (context.view.usage or Usage()).llm_calls
        self._counting = threading.Lock()

    def try_reserve(
        self, worst_case: Usage, role: str | None = None, agent: str | None = None
    ) -> str | None:
        with self._counting:
            if self._left <= 0:
                raise OutOfCallsError("imitation_max_calls is reached")
            reservation = self._context.try_reserve(worst_case, role, agent)
            self._left -= reservation is not None
            return reservation
