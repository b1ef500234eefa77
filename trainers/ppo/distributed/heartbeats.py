"""Noticing that another process of a run is gone, in time to save.

On GPUs a collective with a dead process never returns, and JAX's own heartbeats end in an abort.
So each process counts up in the coordinator's key-value store, and collectives are waited for
from another thread, which can give up.
"""

import atexit
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import copy_context
from itertools import count
from typing import Any, TypeVar

import jax
from jax._src.distributed import global_state  # The store has no public name.

from coachbox.configs.cluster import Membership
from coachbox.trainers.errors import OutsideError

LOST = (
    "Another process of this run has ended or can't be reached. See its output, and then start "
    "them all again to resume."
)
SILENCE_SECONDS = 60.0
"""A process that is silent for this long counts as dead."""
_BEAT_SECONDS = 1.0
_FOLDER = "coachbox/heartbeats/"

Result = TypeVar("Result")

_last_heard: dict[int, float] = {}
"""The `time.monotonic()` of each other process's latest beat. Empty in a run of one process."""


def start(member: Membership) -> None:
    """Beat and listen until this process exits. Call it once `jax.distributed` is initialised."""
    others = set(range(member.num_processes)) - {member.process_id}
    _last_heard.update(dict.fromkeys(others, time.monotonic()))
    exiting = threading.Event()
    arguments = (global_state.client, member.process_id, exiting)
    thread = threading.Thread(target=_beat, args=arguments, name="heartbeats", daemon=True)
    thread.start()

    @atexit.register  # It runs before JAX's own handler, which closes the store.
    def stop() -> None:
        exiting.set()
        thread.join(_BEAT_SECONDS)


def while_all_live(work: Callable[[], Result]) -> Result:
    """The result of work with collectives. Raises `OutsideError` if a process falls silent."""
    if not _last_heard:
        return work()
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    # Not an executor's thread, which Python would wait for at exit.
    threading.Thread(target=copy_context().run, args=[run], name="collective", daemon=True).start()
    while not wait([outcome], _BEAT_SECONDS).done:
        process, heard = min(_last_heard.items(), key=lambda pair: pair[1])
        if (silence := time.monotonic() - heard) > SILENCE_SECONDS:
            raise OutsideError(f"{LOST} Process {process} was silent for {silence:.0f} seconds.")
    return outcome.result()


def _beat(store: Any, own: int, exiting: threading.Event) -> None:
    seen: dict[int, str] = {}
    for beat in count():
        with suppress(jax.errors.JaxRuntimeError):  # Without the store, all fall silent.
            store.key_value_set(f"{_FOLDER}{own}", str(beat), allow_overwrite=True)
            for key, latest in store.key_value_dir_get(_FOLDER):
                process = int(key.rpartition("/")[2])
                if process != own and seen.get(process) != latest:
                    seen[process], _last_heard[process] = latest, time.monotonic()
        if exiting.wait(_BEAT_SECONDS):
            return
