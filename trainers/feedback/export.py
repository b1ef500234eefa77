"""A run's ratings, as the files that `export` writes."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from coachbox.runlog import RunDirectory
from coachbox.runlog.reading.formatting import counted
from coachbox.runlog.records import events
from coachbox.runlog.records.ratings import Item, Rated, problem_with, standing_ratings
from coachbox.runlog.steering.commands import Answer, Edit, waiting_commands
from coachbox.runlog.storage.journal import read_lines
from coachbox.runlog.storage.ledger import read_ledger
from coachbox.trainers.registry import ExportedFile


def rating_files(run: RunDirectory) -> Iterator[ExportedFile]:
    if not (ratings := _ratings(run)):
        return
    rows = [
        {
            "ask_id": one.ask_id,
            "by": one.by,
            **one.item.model_dump(mode="json", exclude={"form", "redo_of"}),
            **one.rating.model_dump(mode="json"),
            "skipped": one.rating.skipped,
        }
        for one in ratings
    ]
    yield ExportedFile("ratings.jsonl", _json_lines(rows), counted(len(rows), "rating"))
    pairs = []
    for _, _, item, rating in ratings:
        texts = [shown.text for shown in item.responses]
        if rating.prefer in ("a", "b") and len(set(texts)) == 2:
            chosen, rejected = texts if rating.prefer == "a" else texts[::-1]
            pairs.append({"prompt": item.query, "chosen": chosen, "rejected": rejected})
    yield ExportedFile("preferences.jsonl", _json_lines(pairs), counted(len(pairs), "preference"))


def _ratings(run: RunDirectory) -> list[Rated]:
    """The ratings in the ledger, and those waiting in `commands/` that a host would accept."""
    # Read first, since a host moves each from here to the ledger.
    waiting = [command for _, command in waiting_commands(run)]
    entries = read_ledger(run.ledger)
    recorded = {entry.id for entry in entries}
    unanswered = _asks(run) if waiting else {}
    for entry in entries:
        if isinstance(entry, Answer):
            unanswered.pop(entry.ask_id, None)
    for command in waiting:
        if isinstance(command, Answer):
            item = Item.of(data := unanswered.get(command.ask_id))
            if item and not problem_with(command.value, item):
                entries.append(command.model_copy(update={"about": data}))
                del unanswered[command.ask_id]
        elif isinstance(command, Edit) and command.id not in recorded and _names_an_ask(command):
            entries.append(command)
    return standing_ratings(entries)


def _names_an_ask(edit: Edit) -> bool:
    return isinstance(edit.value, dict) and isinstance(edit.value.get("ask_id"), str)


def _asks(run: RunDirectory) -> dict[str, Any]:
    found = (events.parse_event(line) for line in read_lines(run.events) if b'"asked"' in line)
    return {event.ask_id: event.data for event in found if isinstance(event, events.Asked)}


def _json_lines(rows: Iterable[object]) -> bytes:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
