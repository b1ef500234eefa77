"""A run's ratings, as the files that `export` writes."""

import json
from collections.abc import Iterable, Iterator

from coachbox.runlog import RunDirectory
from coachbox.runlog.reading.formatting import counted
from coachbox.runlog.records.ratings import read_ratings
from coachbox.trainers.registry import ExportedFile


def rating_files(run: RunDirectory) -> Iterator[ExportedFile]:
    if not (ratings := read_ratings(run)):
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


def _json_lines(rows: Iterable[object]) -> bytes:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
