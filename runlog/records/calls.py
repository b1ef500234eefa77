"""Each model call in full, as one line of `calls.jsonl`. Training does not depend on it."""

import threading
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from coachbox.runlog.records.events import Record, Usage
from coachbox.runlog.storage.journal import Journal, read_lines


class Call(Record):
    """One attempt at a call, whether or not it was answered."""

    time: float
    seconds: float
    model: str
    role: str
    agent: str | None = None
    system: str | None = None
    turns: tuple[tuple[str, str], ...] = ()
    prompt: str
    images: int = 0
    reply: str = ""
    """As the server sent it, with any reasoning that it holds."""
    problem: str | None = None
    """Why the reply is unusable, or why there is none."""
    usage: Usage


class CallLog:
    """The one writer of the file, which exists from the first call on."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._journal: Journal | None = None
        self._writing = threading.Lock()

    def append(self, call: Call) -> None:
        with self._writing:
            self._journal = self._journal or Journal(self._path, synced=False)
            self._journal.append(call.model_dump_json())

    def sync(self) -> None:
        if self._journal:
            self._journal.sync()

    def close(self) -> None:
        with self._writing:
            if self._journal:
                self._journal.close()


def parse_call(line: bytes) -> Call | None:
    """The call on a line, or None if it is damaged."""
    try:
        return Call.model_validate_json(line)
    except ValidationError:
        return None


def read_calls(path: Path) -> Iterator[Call]:
    """The calls in the order in which they ended. Damaged lines are passed over."""
    return filter(None, map(parse_call, read_lines(path)))
