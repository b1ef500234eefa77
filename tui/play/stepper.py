"""The thread on which `play` steps, so that a slow environment or agent never holds up a key."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Generic, TypeVar

from textual.message import Message

_PARTING_SECONDS = 2.0

Outcome = TypeVar("Outcome")


@dataclass
class Stepped(Message, Generic[Outcome]):
    """What came of a job."""

    outcome: Outcome | Exception


class Stepper(Generic[Outcome]):
    """Always the same thread, which some renderers need. It only posts, so it can't be stalled."""

    def __init__(self, post: Callable[[Stepped[Outcome]], object]) -> None:
        self._post = post
        self._jobs: SimpleQueue[Callable[[], Outcome] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="play", daemon=True)
        self._thread.start()

    def do(self, job: Callable[[], Outcome]) -> None:
        self._jobs.put(job)

    def finish(self) -> bool:
        """End the thread, and say whether it has ended."""
        self._jobs.put(None)
        self._thread.join(_PARTING_SECONDS)
        return not self._thread.is_alive()

    def _work(self) -> None:
        while job := self._jobs.get():
            try:
                self._post(Stepped(job()))
            except Exception as error:
                self._post(Stepped(error))
            except SystemExit as error:
                self._post(Stepped(RuntimeError(f"the environment called exit({error.code})")))
