"""Retrying a call with backoff, and waiting out a server's outage.

tenacity and openai retry each call alone. Here all calls share one backoff, which weighs their
cost.
"""

import math
import random
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import TypeVar

from coachbox.configs.schemas.llm import LLMConfig
from coachbox.llm.account import Account
from coachbox.llm.api.failures import CallFailure, FailureKind
from coachbox.runlog.records.events import Usage
from coachbox.runlog.storage.spending import added, scaled

Result = TypeVar("Result")

_SHORTEST_WAIT_SECONDS = 0.001
_LONGEST_FREE_WAIT_SECONDS = 30
_QUIET_FAILURES, _QUIET_SECONDS = 3, 10
"""Past either, the run is saved and shows that it waits."""
_FIRST_RETRIES = {FailureKind.UNREACHABLE: 1, FailureKind.LOST: 2, FailureKind.UNFINISHED: 6}
"""Retry limits for a model that has never answered, where a wrong setting is the likely cause."""


@dataclass
class _Backoff:
    """Consecutive failures, and when to try next."""

    failures: int = 0
    costly_failures: int = 0
    spent: Usage = field(default_factory=Usage)
    until: float = 0.0
    turn: threading.Lock = field(default_factory=threading.Lock)

    def extend(self, first_wait: float, spent: Usage) -> None:
        """Double the wait. It has no ceiling if attempts cost money, so a long outage takes few."""
        is_costly = spent.llm_calls > 0
        doublings = self.costly_failures if is_costly else self.failures
        seconds = max(first_wait, _SHORTEST_WAIT_SECONDS) * 2 ** min(doublings, 40)
        if not is_costly:
            seconds = min(seconds, _LONGEST_FREE_WAIT_SECONDS)
        self.until = time.monotonic() + seconds * random.SystemRandom().uniform(0.75, 1.25)
        self.failures += 1
        self.costly_failures += is_costly
        self.spent = added(self.spent, spent)


@dataclass
class Retrier:
    """Shared by a client's calls. While the server is down, they take turns to try it."""

    model: LLMConfig
    account: Account
    idle: Callable[[], None]
    """Lets a moment pass, and may raise to end the work."""
    note: Callable[[str, str], None]
    has_answered: Callable[[], bool]
    why_down: Callable[[], CallFailure | None]
    """Asks, at no cost, whether the server is down."""
    _outage: _Backoff = field(default_factory=_Backoff)
    """The failed retries of all calls since one last came through."""
    _quiet_until: float = 0.0

    def persist(
        self, attempt: Callable[[], tuple[Result | CallFailure, Usage]]
    ) -> Result | CallFailure:
        """Make attempts until one brings anything but a passing failure, or waiting is given up.

        `attempt` returns its outcome and what that counted as.
        """
        while time.monotonic() < self._quiet_until:
            self.idle()
        started = time.monotonic()
        outcome, spent = attempt()
        if isinstance(outcome, CallFailure) and outcome.may_pass:
            outcome = self._retry(attempt, outcome, spent, started)
        self._outage = _Backoff()
        return outcome

    def _retry(
        self,
        attempt: Callable[[], tuple[Result | CallFailure, Usage]],
        failure: CallFailure,
        spent: Usage,
        started: float,
    ) -> Result | CallFailure:
        own, deadline = _Backoff(), time.monotonic() + self.model.max_outage
        self._count(failure, spent, own)
        may_be_billed, is_shown = failure.may_be_billed, False
        with ExitStack() as shown:
            while not (last := self._reason_to_give_up(failure, own, deadline)):
                what = failure.what.rstrip(".")
                if not is_shown:
                    self.note(f"{what}. Trying again", failure.kind.name)
                is_long = max(own.until, self._quiet_until) - started > _QUIET_SECONDS
                if not is_shown and (is_long or own.failures > _QUIET_FAILURES):
                    detail = f"for {self.model.name}, which {what}"
                    shown.enter_context(self.account.waiting_for_server(detail))
                    is_shown = True
                outage = self._take_turn(own, deadline)
                try:
                    is_last = time.monotonic() >= deadline
                    down = self.why_down() if may_be_billed and not is_last else None
                    outcome, spent = (down, Usage()) if down else attempt()
                    if not (isinstance(outcome, CallFailure) and outcome.may_pass):
                        self._outage = _Backoff()
                        return outcome
                    failure = outcome
                    may_be_billed = may_be_billed if down else failure.may_be_billed
                    self._count(failure, spent, own, outage)
                finally:
                    outage.turn.release()
        return last

    def _count(self, failure: CallFailure, spent: Usage, *backoffs: _Backoff) -> None:
        is_free = not (spent.cost_usd or spent.unpriced_calls or self.account.budget.tokens)
        for backoff in backoffs:
            backoff.extend(self.model.retry_wait, Usage() if is_free else spent)
        wait = failure.retry_after or 0
        if 0 < wait <= self.model.max_outage:  # Retry-After holds for every call.
            self._quiet_until = max(self._quiet_until, time.monotonic() + wait)

    def _take_turn(self, own: _Backoff, deadline: float) -> _Backoff:
        """Wait until this call may try. Returns the outage whose turn it then holds."""
        while True:
            outage = self._outage
            due = min(max(own.until, outage.until, self._quiet_until), deadline)
            if time.monotonic() >= due and outage.turn.acquire(blocking=False):
                return outage
            self.idle()

    def _reason_to_give_up(
        self, failure: CallFailure, own: _Backoff, deadline: float
    ) -> CallFailure | None:
        """The failure to end on, if waiting should end."""
        outage, left = self._outage, deadline - time.monotonic()
        retries = max(own.failures - 1, outage.failures)
        if retries >= self._first_retries(failure) and not self.has_answered():
            return failure
        what = failure.what.rstrip(".")
        if left <= 0:
            waited = f"{self.model.max_outage:g} s"
            return replace(failure, what=f"{what}, and max_outage ({waited}) has passed")
        if (wait := failure.retry_after or 0) > left:
            advice = f"It asks for a wait of {wait / 60:.0f} minutes, past max_outage. Resume then."
            return replace(failure, advice=advice)
        wasted = own.spent if own.costly_failures > outage.costly_failures + 1 else outage.spent
        if cap := self.account.budget.exceeded_by(scaled(wasted, 2)):
            return replace(failure, what=f"{what}, and retries have taken half of the cap of {cap}")
        return None

    def _first_retries(self, failure: CallFailure) -> float:
        """The most retries for a model that has never answered."""
        if failure.is_stray:
            return 0
        # A server that finds fault with a request often calls that a 500.
        kind = FailureKind.UNFINISHED if failure.status == 500 else failure.kind
        given = math.inf if self.model.max_retries is None else self.model.max_retries
        return min(given, _FIRST_RETRIES.get(kind, math.inf))
