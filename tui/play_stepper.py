"""The thread on which `play` steps, so that a slow environment or agent never holds up a key."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from queue import SimpleQueue

from textual.message import Message

from coachbox.tui.play_session import Moment

_PARTING_SECONDS = 2.0


@dataclass
class Stepped(Message):
    """What came of a job."""

    outcome: Moment | Exception


class Stepper:
    """Always the same thread, which some renderers need. It only posts, so it can't be stalled."""

    def __init__(self, post: Callable[[Stepped], object]) -> None:
        self._post = post
        self._jobs: SimpleQueue[Callable[[], Moment] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="play", daemon=True)
        self._thread.start()

    def do(self, job: Callable[[], Moment]) -> None:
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
