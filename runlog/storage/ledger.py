"""The ledger: answers, edits, spending and paid replies, which a resume never rewinds."""

import threading
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from coachbox.runlog.errors import RunError
from coachbox.runlog.records.events import Record, Usage
from coachbox.runlog.steering.commands import Answer, Edit
from coachbox.runlog.storage.atomic import sync_folder
from coachbox.runlog.storage.journal import Journal, read_lines


class Reserved(Record):
    """The most that a call can cost, written before it is made."""

    kind: Literal["reserved"] = "reserved"
    id: str
    worst_case: Usage
    role: str | None = None
    agent: str | None = None


class PaidReply(Record):
    """A model's reply, kept so that it is never bought again."""

    key: str
    """A digest of the model and the request."""
    text: str
    problem: str | None = None


class Settled(Record):
    """What the call with that reservation really cost."""

    kind: Literal["settled"] = "settled"
    id: str
    actual: Usage
    reply: PaidReply | None = None


Entry = Answer | Edit | Reserved | Settled

_ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="kind")])


def read_ledger(path: Path) -> list[Entry]:
    """Every entry. A damaged line is an error, since skipping it would lose a rating or a cost."""
    entries = []
    for number, line in enumerate(read_lines(path), start=1):
        try:
            entries.append(_ENTRY.validate_json(line))
        except ValidationError:
            raise RunError(
                f"{path}, line {number}, is damaged. Mend that line, or delete it to go on "
                "without what it recorded."
            ) from None
    return entries


class Ledger:
    """The host's handle on the ledger. An entry is on the disk when `append` returns."""

    def __init__(self, path: Path) -> None:
        self.entries = read_ledger(path)
        self.answers = {entry.ask_id: entry for entry in self.entries if isinstance(entry, Answer)}
        self.edits = [entry for entry in self.entries if isinstance(entry, Edit)]
        self._ids = {entry.id for entry in self.entries}
        self._journal = Journal(path, synced=True)
        self._writing = threading.Lock()
        sync_folder(path.parent)

    def __contains__(self, entry_id: str) -> bool:
        return entry_id in self._ids

    def append(self, entry: Entry) -> None:
        """Record an entry for good."""
        with self._writing:
            self._journal.append(entry.model_dump_json())
            self.entries.append(entry)
            self._ids.add(entry.id)
            if isinstance(entry, Answer):
                self.answers[entry.ask_id] = entry
            elif isinstance(entry, Edit):
                self.edits.append(entry)

    def close(self) -> None:
        self._journal.close()
