"""`export`: a run's best policy, metrics and ratings, as files that other tools read."""

import csv
import hashlib
import io
import json as jsonlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from coachbox.cli.output import Output, print_note, short_path
from coachbox.runlog import Follower, RunDirectory, RunError, RunView, find_run
from coachbox.runlog.reading.formatting import counted
from coachbox.runlog.reading.results import result_words, results_of
from coachbox.runlog.reading.view import measurements
from coachbox.runlog.records import events
from coachbox.runlog.records.population import PopulationView
from coachbox.runlog.records.ratings import Item, Rated, problem_with, standing_ratings
from coachbox.runlog.records.team import Team
from coachbox.runlog.steering.commands import Answer, Edit, waiting_commands
from coachbox.runlog.storage.atomic import write_atomically
from coachbox.runlog.storage.checkpoints import last_whole_checkpoint
from coachbox.runlog.storage.directory import runs_folder
from coachbox.runlog.storage.journal import read_lines
from coachbox.runlog.storage.ledger import read_ledger

_RECEIPT = ".coachbox-export.json"
"""The digests of what an export wrote, by which the next tells those files from the user's."""


class _File(NamedTuple):
    name: str
    data: bytes
    holds: str


def export(name: str, runs_dir: Path | None, out: Path | None, *, json: bool) -> int:
    """Export a run as it stands, live or not. It runs no code from the run."""
    run = find_run(name, runs_folder(runs_dir))
    folder = out.expanduser().absolute() if out else run.path / "export"
    if out is None and folder.is_symlink():
        raise RunError(f"{short_path(folder)} is a link. To write there, give it as --out.")
    view = Follower(run).view
    policies, step = _policy_files(run, view)
    score = view.present_score if step == view.step else None
    results = {key: value for key, value in results_of(view, score).items() if value is not None}
    scores = [_score_file(score, results, view, policies)] if score and policies else []
    files = [*policies, *scores, _metrics_file(run), *_rating_files(_ratings(run))]
    try:
        _write(files, folder, run, own_folder=out is None)
    except OSError as error:
        raise RunError(
            f"Can't write to {short_path(folder)}: {error.strerror}. Choose another --out."
        ) from error
    output = Output(json=json)
    if json:
        names = [file.name for file in files]
        line = {"run_dir": str(run.path), "export_dir": str(folder), "files": names}
        output.record(line | results if scores else line)
    else:
        output.table([(short_path(folder / file.name), file.holds) for file in files])
    return 0


def _policy_files(run: RunDirectory, view: RunView) -> tuple[list[_File], int | None]:
    """The files, and the step that the policy in them is from."""
    follower = Follower(run, replay=True)
    if (board := follower.new_board()) and board.ranking:
        return _prompt_files(board), view.step
    if team := follower.new_team():
        return _team_files(team), view.step
    for path in (run.population, run.team):
        if board is None and path.exists():
            raise RunError(f"{path} can't be read. Resume the run, or restore it from a copy.")
    if run.manifest.trainer == "ppo":
        checkpoint, damaged = last_whole_checkpoint(run.checkpoints)
        for path in damaged:
            print_note(f"{path} is damaged, so an earlier checkpoint serves.")
        if checkpoint:
            holds = f"the checkpoint of step {checkpoint.header.step:,}"
            files = [_File(f"policy{checkpoint.path.suffix}", checkpoint.path.read_bytes(), holds)]
            holds = "the checkpoint with the best periodic score"
            bests = run.checkpoints.glob(f"best{checkpoint.path.suffix}")
            files += [_File(best.name, best.read_bytes(), holds) for best in bests]
            return files, checkpoint.header.step
    print_note(f"{run.name} has saved no policy to export.")
    return [], None


def _score_file(
    score: events.Evaluated, results: dict[str, Any], view: RunView, policies: list[_File]
) -> _File:
    """It names its policy, since `prompt.txt` and `best.flax_model` would score otherwise."""
    policy = next(file.name for file in policies if not file.name.endswith(".txt"))
    measure = score.model_dump(include={"step", "count", "unit", "unscored", "backend", "opponent"})
    data = _json({"policy": policy} | results | measure)
    return _File("score.json", data, f"{policy} scores {result_words(view, score)}")


def _prompt_files(board: PopulationView) -> list[_File]:
    best = board.ranking[0]
    messages = [{"role": "system", "content": best.system}] if best.system else []
    for query, answer in best.examples:
        messages += [{"role": "user", "content": query}, {"role": "assistant", "content": answer}]
    whole = {
        **best.model_dump(mode="json"),
        "messages": messages,
        "lineage": [standing.model_dump(mode="json") for standing in board.lineage],
    }
    # The examples often bring most of the gain, and the text alone would lose it unnoticed.
    lacks = f", without its {counted(len(best.examples), 'example')}" if best.examples else ""
    return [
        _File("prompt.txt", f"{best.system}\n".encode(), f"the best system prompt{lacks}"),
        _File("prompt.json", _json(whole), "the whole prompt as chat messages, and its lineage"),
    ]


def _team_files(team: Team) -> list[_File]:
    policies = {agent.name: team.policy_of(agent) for agent in team.agents}
    blocks = []
    for number in dict.fromkeys(agent.version for agent in team.agents):
        policy = team.versions[number]
        names = ", ".join(agent.name for agent in team.agents if agent.version == number)
        rules = "\n".join(policy.rules or ())
        more = f"\nRules:\n{rules}\n" if rules not in ("", policy.text) else ""
        blocks.append(f"# {names}\n\n{policy.text}\n{more}")
    whole = {name: {"text": one.text, "rules": one.rules} for name, one in policies.items()}
    return [
        _File("agents.txt", "\n".join(blocks).encode(), "the policies in force, to read"),
        _File("agents.json", _json(whole), f"the text and rules of {counted(len(whole), 'agent')}"),
    ]


def _metrics_file(run: RunDirectory) -> _File:
    rows: dict[int, dict[str, float]] = {}
    for event in map(events.parse_event, read_lines(run.events)):
        if isinstance(event, events.Rewound):
            rows = {step: row for step, row in rows.items() if step <= event.step}
        elif isinstance(event, events.Evaluated) and event.role == "baseline":
            rows.setdefault(event.step, {}).update(_baseline_figures(event))
        elif event and (measured := measurements(event)):
            rows.setdefault(measured[0], {}).update(measured[1])
    names = sorted({name for row in rows.values() for name in row})
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(["step", *map(_as_spreadsheet_text, names)])
    table.writerows([step, *map(rows[step].get, names)] for step in sorted(rows))
    holds = f"{counted(len(names), 'metric')} at {counted(len(rows), 'step')}"
    return _File("metrics.csv", text.getvalue().encode(), holds)


def _baseline_figures(event: events.Evaluated) -> dict[str, float]:
    """What the charts would show of it, named apart from the trained policy's figures."""
    _, values = measurements(event) or (0, {})
    return {name.replace("/", "/baseline_", 1): value for name, value in values.items()}


def _as_spreadsheet_text(text: str) -> str:
    is_formula = text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if is_formula else text


def _ratings(run: RunDirectory) -> list[Rated]:
    """The ledger's ratings, and those still in `commands/` that a host would accept."""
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


def _rating_files(ratings: list[Rated]) -> Iterator[_File]:
    if not ratings:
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
    yield _File("ratings.jsonl", _json_lines(rows), counted(len(rows), "rating"))
    pairs = []
    for _, _, item, rating in ratings:
        texts = [shown.text for shown in item.responses]
        if rating.prefer in ("a", "b") and len(set(texts)) == 2:
            chosen, rejected = texts if rating.prefer == "a" else texts[::-1]
            pairs.append({"prompt": item.query, "chosen": chosen, "rejected": rejected})
    yield _File("preferences.jsonl", _json_lines(pairs), counted(len(pairs), "preference"))


def _write(files: list[_File], folder: Path, run: RunDirectory, *, own_folder: bool) -> None:
    """Replace this run's last export. If anything else is in the way, write nothing."""
    folder.mkdir(parents=True, exist_ok=True)
    new = {file.name: _digest(file.data, run) for file in files}
    try:
        old = dict(jsonlib.loads((folder / _RECEIPT).read_bytes()))
    except (OSError, ValueError, TypeError):
        old = {}
    present = {
        path.name: _digest(path.read_bytes(), run) if path.is_file() else "not a file"
        for path in sorted(folder.iterdir())
        if path.name in new or path.name in old
    }
    ours = {name for name, digest in present.items() if digest in (old.get(name), new.get(name))}
    guarded = (present.keys() & old.keys() if own_folder else present.keys()) - ours
    if others := [name for name in new if name in guarded]:
        raise RunError(
            f"{short_path(folder)} holds {', '.join(others)}, which an export of {run.name} did "
            "not leave that way. Nothing was written. Move them, or choose another --out."
        )
    for file in files:
        write_atomically(folder / file.name, file.data, durable=False)
    for name in ours - new.keys():
        (folder / name).unlink()
    write_atomically(folder / _RECEIPT, _json(new), durable=False)


def _digest(data: bytes, run: RunDirectory) -> str:
    """It differs between runs, so that one run's export never replaces another's."""
    return hashlib.sha256(f"{run.manifest.created} ".encode() + data).hexdigest()


def _json(value: object) -> bytes:
    return (jsonlib.dumps(value, indent=2, ensure_ascii=False) + "\n").encode()


def _json_lines(rows: Iterable[object]) -> bytes:
    return "".join(jsonlib.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
