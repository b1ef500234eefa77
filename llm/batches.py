"""Doing many things at once, in a way that can be called off."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import TypeVar

from coachbox.runlog.stopwatch import MODEL, spent_on

Item = TypeVar("Item")
Result = TypeVar("Result")

POLL_SECONDS = 0.02
GRACE_SECONDS = 3.0
"""How long a call that is no longer wanted may take to land, so that its reply is kept."""

_called_off: ContextVar[threading.Event | None] = ContextVar("called_off", default=None)


class Cancelled(BaseException):
    """Unwinds a worker whose batch has failed elsewhere. No `except Exception` swallows it."""


def in_batch() -> bool:
    """Whether this thread is a worker of `map_on_threads`."""
    return _called_off.get() is not None


def check_batch() -> None:
    """Raise if this thread works for a batch that has been called off."""
    if (called_off := _called_off.get()) and called_off.is_set():
        raise Cancelled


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
    called_off = threading.Event()

    def work() -> None:
        _called_off.set(called_off)
        while not called_off.is_set():
            try:
                index, item = waiting.popleft()
            except IndexError:
                return
            try:
                results[index] = function(item)
            except BaseException as failure:
                failures.append(failure)
                called_off.set()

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
    finally:
        called_off.set()
        give_up = time.monotonic() + 2 * GRACE_SECONDS
        for worker in filter(threading.Thread.is_alive, workers):
            worker.join(max(0, give_up - time.monotonic()))
    if failures:
        raise failures[0]
    return [results[index] for index in range(len(items))]
