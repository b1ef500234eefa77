"""Work that is kept off the thread of keys, and what becomes of it when the user quits."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")


class DaemonExecutor(ThreadPoolExecutor):
    """The executor of `asyncio.to_thread`. Unlike Python's, it doesn't keep quitting waiting."""

    def submit(self, work: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        return _started(lambda: work(*args, **kwargs), daemon=True)


async def to_the_end(work: Callable[[], Result]) -> Result:
    """`asyncio.to_thread` for a change that must not be left half made. Quitting waits for it."""
    return await asyncio.wrap_future(_started(work, daemon=False))


def _started(work: Callable[[], Result], *, daemon: bool) -> Future[Result]:
    outcome: Future[Result] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="background", daemon=daemon).start()
    return outcome
