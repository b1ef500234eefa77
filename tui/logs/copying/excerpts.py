"""What is taken away when the user copies, or writes a file."""

from collections.abc import Sequence
from typing import NamedTuple

from coachbox.runlog.reading.formatting import counted
from coachbox.tui.logs.sources import LogEntry
from coachbox.tui.logs.wording import Document, as_text, document_of


class Excerpt(NamedTuple):
    what: str
    """As a sentence names it."""
    label: str
    """A word for a file's name."""
    text: str


def excerpt_of(document: Document, part: int | None) -> Excerpt:
    """One part of what is being read, or with None all of it."""
    if not document.parts:
        return Excerpt("", "", "")
    if len(document.parts) == 1:
        return Excerpt("the line", "log", document.parts[0][1])
    if part is None:
        return Excerpt("the whole call", "call", document.text)
    name, text = document.parts[part]
    return Excerpt(f"the {name.lower()}{' text' * (name == 'System')}", name.lower(), text)


def excerpt_of_list(entries: Sequence[LogEntry]) -> Excerpt:
    """Lines as they are listed. A call that is chosen alone comes whole."""
    if len(entries) == 1 and entries[0].call:
        return excerpt_of(document_of(entries[0]), None)
    return Excerpt(counted(len(entries), "line"), "log", "\n".join(map(as_text, entries)))
