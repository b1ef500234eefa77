"""What a stored run must still say, as this version reads it. It needs no pytest."""

import csv
import json
from pathlib import Path

from coachbox.runlog import Follower, RunDirectory
from coachbox.runlog.records.ratings import standing_ratings
from coachbox.runlog.storage.checkpoints import list_checkpoints, read_checkpoint
from coachbox.runlog.storage.ledger import Ledger
from coachbox.runlog.storage.spending import Spending


def facts_of(name, coachbox):
    """`coachbox(*arguments)` runs a command that must succeed, and returns its JSON lines."""
    run = RunDirectory.open(Path("runs", name))
    [row] = [row for row in coachbox("runs") if row["name"] == name]
    replayed = Follower(run, replay=True)
    kinds = [event.kind for event in replayed.new_events()]
    ledger = Ledger(run.ledger)
    ledger.close()
    facts = {
        "listed": {key: row[key] for key in ("trainer", "status", "steps", "score", "cost_usd")},
        "events": {kind: kinds.count(kind) for kind in kinds},
        "view": _of_view(replayed.view),
        "view from the snapshot": _of_view(Follower(run).view),
        "checkpoints": [read_checkpoint(p).header.step for p in list_checkpoints(run.checkpoints)],
        "spending": Spending(ledger).total.model_dump(),
        "edits": [[edit.name, edit.value] for edit in ledger.edits],
        "ratings": [
            [one.ask_id, one.item.query, one.rating.in_words, one.rating.comment]
            for one in standing_ratings(ledger.entries)
        ],
        "export": _of_export(Path(coachbox("export", name, "--out", name)[-1]["export_dir"])),
    }
    if team := replayed.new_team():
        facts["policies"] = [[one.text, one.rules, one.kept] for one in team.versions]
    if clip := replayed.new_clip():
        facts["scene"] = clip.caption
    if board := replayed.new_population():
        facts["prompts"] = [[one.id, one.system, one.trials] for one in board.ranking]
    if "env_id" in run.read_config():
        facts["return"] = coachbox("eval", name, "--episodes", 2)[-1]["mean_return"]
    return json.loads(json.dumps(facts))


def _of_view(view):
    return {
        "scores": {role: one.score for role, one in view.scores.items()},
        "last points": {name: one.values[-1] for name, one in view.series.items()},
        "calls": view.usage and view.usage.llm_calls,
        "open asks": list(view.asks),
    }


def _of_export(folder):
    readers = {
        ".json": json.loads,
        ".jsonl": lambda text: list(map(json.loads, text.splitlines())),
        ".csv": lambda text: list(csv.DictReader(text.splitlines())),
        ".txt": str,
        ".py": str,
    }
    return {
        path.name: readers[path.suffix](path.read_text("utf-8-sig"))
        if path.suffix in readers
        else read_checkpoint(path).header.step
        for path in sorted(folder.glob("[!.]*"))
    }
