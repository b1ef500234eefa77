"""Asking one model: from memory if possible, and otherwise within the budget, with retries."""

import random
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Self
from weakref import WeakValueDictionary

from coachbox.configs.llm import LLMConfig
from coachbox.llm.account import Account, MemoryAccount
from coachbox.llm.answers import NOT_JSON, STILL_REASONING, Completion
from coachbox.llm.attempt import Attempt, Outcome, Starved
from coachbox.llm.batches import (
    GRACE_SECONDS,
    POLL_SECONDS,
    Item,
    Result,
    check_batch,
    in_batch,
    map_on_threads,
)
from coachbox.llm.connection import Connection
from coachbox.llm.dialect import Dialect
from coachbox.llm.errors import ModelError, PromptTooLongError
from coachbox.llm.failures import Failure, Kind
from coachbox.llm.messages import Reply, Request
from coachbox.llm.prices import Tokens
from coachbox.llm.readiness import require_price
from coachbox.llm.tracker import TokenTracker
from coachbox.runlog.spending import OverBudgetError

_LONGEST_BACKOFF_SECONDS = 30
_MOST_LOST_RETRIES = 2
"""A lost call may be billed each time, and takes a whole timeout."""
_NOTE_SECONDS = 60

_answered: set[tuple[str, str]] = set()
"""The models that have replied in this process, through any client."""
_asking: WeakValueDictionary[tuple[int, str], threading.Semaphore] = WeakValueDictionary()
"""By account and request, the turn that equal requests take one after another."""
_asking_lock = threading.Lock()


class LLMClient:
    """Safe across threads. It starts nothing before its first call."""

    def __init__(self, config: LLMConfig, account: Account | None = None) -> None:
        self.config = config
        self.account: Account = account or MemoryAccount()
        self.tracker = TokenTracker(config)
        self._dialect = Dialect.expected_of(config)
        self._margin = Tokens(0, 0)
        self._connection: Connection | None = None
        self._connecting = threading.Semaphore()
        self._slots = threading.Semaphore(config.max_concurrency)
        self._in_flight: set[Attempt] = set()
        self._quiet_until = 0.0
        self._noted: dict[str, float] = {}
        self._changing = threading.Lock()

    def complete(self, request: Request) -> Reply:
        """The model's reply, usable or not. Raises `ModelError` and `OverBudgetError`.

        While it waits it calls `account.check()`, and lets through whatever that raises.
        """
        if not in_batch():
            # `check` may run an edit that calls this client, so its thread must hold no slot.
            return self.map(self.complete, [request])[0]
        check_batch()
        config = self.config
        served = config.model_string or self._connect().model_string
        key = request.key([config.address, served, config.max_tokens, config.extra_body])
        with _asking_lock:
            turn = _asking.setdefault((id(self.account), key), threading.Semaphore())
        with self._holding(turn):
            if paid := self.account.paid_reply(key):
                return Reply(paid.text, paid.problem, remembered=True)
            with self._holding(self._slots):
                completion = self._buy(request, key, served)
        return Reply(completion.text, completion.problem)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """`function` of each item, on as many threads as calls may be in flight, in order.

        The first failure, or one from `account.check()` on this thread, calls off the rest.
        """
        return map_on_threads(function, list(items), self.config.max_concurrency, self._check)

    def close(self) -> None:
        """Give up the calls in flight, and stop a server that was started. A call reopens it."""
        with self._changing:
            attempts, connection, self._connection = list(self._in_flight), self._connection, None
        for attempt in attempts:
            attempt.abandon()
        if connection:
            connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _buy(self, request: Request, key: str, served: str) -> Completion:
        dialect, retries, squeezed = self._dialect, 0, False
        while True:
            self._wait_until(lambda: time.monotonic() >= self._quiet_until)
            dialect = dialect.joined(self._dialect)
            attempt = Attempt(request, key, self.config, served, dialect, self._margin)
            outcome = self._make(attempt, request)
            if isinstance(outcome, Starved):
                self._learn(Dialect(reasons=True), attempt)
            elif isinstance(outcome, Completion):
                # One long prompt must not shorten every later reply.
                lasting = replace(dialect, halvings=0) if squeezed else dialect
                self._learn(self._lessons_of(outcome, lasting), attempt)
                return outcome
            elif adapted := dialect.adapted(outcome, request, self.config):
                dialect, squeezed = adapted, squeezed or outcome.kind is Kind.TOO_LONG
            elif retries < self._retries_for(outcome):
                self._back_off(outcome, retries)
                retries += 1
            else:
                error = PromptTooLongError if outcome.kind is Kind.TOO_LONG else ModelError
                raise error(outcome.explain(self.config), had_answered=self._has_answered)

    def _make(self, attempt: Attempt, request: Request) -> Outcome:
        post = (lambda _: {}) if self.config.is_mock else self._connect().post
        attempt.launch(post, self.account, self._reserve(attempt, request), self.tracker)
        with self._changing:
            self._in_flight.add(attempt)
        try:
            while not attempt.wait(POLL_SECONDS):
                self._check()
        except BaseException:
            attempt.wait(GRACE_SECONDS)
            raise
        finally:
            attempt.abandon()
            with self._changing:
                self._in_flight.discard(attempt)
        return attempt.outcome.result()

    def _reserve(self, attempt: Attempt, request: Request) -> str:
        worst_case = attempt.worst_case
        if worst_case.unpriced_calls and self.account.budget.usd is not None:
            require_price(self.config)
        while True:
            self._check()
            budget = self.account.budget
            try:
                reservation = self.account.try_reserve(worst_case, request.role, request.agent)
            except OverBudgetError:
                # The calls in flight are paid for, however long they take.
                self._wait_until(lambda: not self._in_flight)
                if self.account.budget != budget:  # A person has changed it meanwhile.
                    continue
                raise
            if reservation:
                return reservation
            time.sleep(POLL_SECONDS)

    def _connect(self) -> Connection:
        with self._holding(self._connecting):
            try:
                connection = self._connection or Connection(
                    self.config, self._check, self.account.log
                )
            except ModelError as error:
                error.had_answered = self._has_answered
                raise
            self._connection = connection
            return connection

    def _lessons_of(self, completion: Completion, dialect: Dialect) -> Dialect:
        if completion.problem == STILL_REASONING:
            self._note("used up its tokens on reasoning. Raise llm_config.max_tokens")
        ignores_schema = completion.problem == NOT_JSON
        return dialect.joined(Dialect(reasons=completion.reasoned, spell_out_schema=ignores_schema))

    def _learn(self, dialect: Dialect, attempt: Attempt) -> None:
        """Keep a wording that has worked, and reserve more for a server that passes our bounds."""
        _answered.add((self.config.address, self.config.model_string))
        counted, bound = attempt.counted or attempt.bound, attempt.bound
        with self._changing:
            before, margin = self._dialect, self._margin
            self._dialect = before.joined(dialect)
            self._margin = Tokens(
                max(margin.input, counted.input - bound.input),
                max(margin.output, counted.output - bound.output),
            )
        if self._margin != margin:
            self._note("counted more tokens than a call should have, so more is now reserved")
        for concession in dialect.concessions():
            if concession not in before.concessions():
                self._note(concession)

    @property
    def _has_answered(self) -> bool:
        return (self.config.address, self.config.model_string) in _answered

    def _retries_for(self, failure: Failure) -> int:
        if not failure.may_pass:
            return 0
        if failure.kind is Kind.UNREACHABLE and not self._has_answered:
            return min(self.config.max_retries, 1)  # Far likelier a wrong URL than an outage.
        if failure.kind is Kind.LOST:
            return min(self.config.max_retries, _MOST_LOST_RETRIES)
        return self.config.max_retries

    def _back_off(self, failure: Failure, retries: int) -> None:
        self._note(f"{failure.what.rstrip('.')}. Trying again", topic=failure.kind.name)
        now = time.monotonic()
        if failure.retry_after:  # It speaks for every call, and not only for this one.
            self._quiet_until = max(self._quiet_until, now + failure.retry_after)
        backoff = min(self.config.retry_wait * 2 ** min(retries, 20), _LONGEST_BACKOFF_SECONDS)
        until = now + backoff * random.SystemRandom().uniform(0.75, 1.25)
        self._wait_until(lambda: time.monotonic() >= until)

    def _note(self, note: str, topic: str | None = None) -> None:
        """Warn, but not once for each of a thousand calls."""
        now = time.monotonic()
        with self._changing:
            if now < self._noted.get(topic or note, now):
                return
            self._noted[topic or note] = now + _NOTE_SECONDS
        self.account.log(f"{self.config.name} {note}.", "warning")

    def _check(self) -> None:
        check_batch()
        self.account.check()

    def _wait_until(self, happened: Callable[[], bool]) -> None:
        while not happened():
            self._check()
            time.sleep(POLL_SECONDS)

    @contextmanager
    def _holding(self, semaphore: threading.Semaphore) -> Iterator[None]:
        while not semaphore.acquire(timeout=POLL_SECONDS):
            self._check()
        try:
            yield
        finally:
            semaphore.release()
