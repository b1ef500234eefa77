"""Running functions on threads, with cancellation."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextvars import ContextVar
from typing import Generic, TypeVar

from coachbox.runlog.stopwatch import MODEL, spent_on

Item = TypeVar("Item")
Result = TypeVar("Result")

POLL_SECONDS = 0.02
GRACE_SECONDS = 3.0
"""How long to wait for a cancelled call, so that its paid reply is kept."""

_endings: ContextVar[list[type[BaseException]] | None] = ContextVar("endings", default=None)
"""Shared by a batch's workers. Once it holds an exception type, they raise it."""


class Cancelled(BaseException):
    """Unwinds a worker whose batch has failed elsewhere. No `except Exception` swallows it."""


class Interrupted(BaseException):
    """Unwinds work that will be repeated. Its calls in flight go on, and serve the repetition."""


class BackgroundCall(Generic[Result]):
    """A function on a thread of its own. Once cancelled, its next `check_batch` raises."""

    def __init__(self, function: Callable[[], Result]) -> None:
        self.outcome: Future[Result] = Future()
        self.endings: list[type[BaseException]] = []
        threading.Thread(target=self._run, args=[function], name="job", daemon=True).start()

    def _run(self, function: Callable[[], Result]) -> None:
        _endings.set(self.endings)
        try:
            self.outcome.set_result(function())
        except BaseException as failure:
            self.outcome.set_exception(failure)


def cancel_jobs(jobs: Sequence[BackgroundCall[Result]]) -> None:
    """Cancel jobs, and give their calls the time to land or be given up."""
    for job in jobs:
        job.endings.append(Cancelled)
    wait([job.outcome for job in jobs], 2 * GRACE_SECONDS)


def in_batch() -> bool:
    """Whether this thread is a worker of `map_on_threads`."""
    return _endings.get() is not None


def check_batch() -> None:
    """Raise if this thread works for a batch that has been called off."""
    if endings := _endings.get():
        raise endings[0]


def map_on_threads(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    threads: int,
    check: Callable[[], None],
) -> list[Result]:
    """The results in order. This thread calls `check` meanwhile, and raises the first failure."""
    waiting = deque(enumerate(items))
    results: dict[int, Result] = {}
    failures: list[BaseException] = []
    endings: list[type[BaseException]] = []

    def work() -> None:
        _endings.set(endings)
        while not endings:
            try:
                index, item = waiting.popleft()
            except IndexError:
                return
            try:
                results[index] = function(item)
            except BaseException as failure:
                failures.append(failure)
                endings.append(Interrupted if isinstance(failure, Interrupted) else Cancelled)

    # A ThreadPoolExecutor's threads would hold up the interpreter's exit.
    count = min(threads, len(items))
    workers = [threading.Thread(target=work, name="model", daemon=True) for _ in range(count)]
    check()
    try:
        for worker in workers:
            worker.start()
        with spent_on(MODEL):
            for worker in workers:
                while worker.is_alive() and not failures:
                    worker.join(POLL_SECONDS)
                    check()
    except Interrupted:
        endings.append(Interrupted)
        raise
    finally:
        endings.append(Cancelled)
        give_up = time.monotonic() + 2 * GRACE_SECONDS
        for worker in filter(threading.Thread.is_alive, workers):
            worker.join(max(0, give_up - time.monotonic()))
    if failures:
        raise failures[0]
    return [results[index] for index in range(len(items))]
