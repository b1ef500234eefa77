"""`export`: a run's policy, test examples, metrics and ratings, as files for other tools."""

import csv
import io
import json
import warnings
from pathlib import Path
from typing import Any, NamedTuple

from coachbox.runlog import Follower, RunDirectory, RunError, RunView
from coachbox.runlog.errors import Warn
from coachbox.runlog.hints import short_path
from coachbox.runlog.reading.evidence import still_holds
from coachbox.runlog.reading.formatting import counted, spreadsheet_text
from coachbox.runlog.reading.history import read_history
from coachbox.runlog.reading.results import result_words, results_of
from coachbox.runlog.records import events
from coachbox.runlog.records.evidence import TEST, Paired
from coachbox.runlog.storage.checkpoints import last_whole_checkpoint
from coachbox.runlog.storage.directory import OWN_LOOP
from coachbox.runlog.storage.evidence import evidence_path, read_evidence
from coachbox.trainers.export_folder import write_export
from coachbox.trainers.feedback.export import rating_files
from coachbox.trainers.registry import Export, ExportedFile, trainer_spec


class Exported(NamedTuple):
    """What `export_run` has written."""

    folder: Path
    files: list[ExportedFile]
    results: dict[str, Any]
    """The score of the exported policy, if it has one, as in the run's summary."""


def export_run(
    run: RunDirectory,
    out: Path | None = None,
    warn: Warn = warnings.warn,
    *,
    onnx: bool = False,
    trust: bool = False,
) -> Exported:
    """Export a run as it stands, live or not.

    It runs only trusted code: the environment of rules, and with `onnx` the network's modules.
    """
    folder = out.expanduser().absolute() if out else run.path / "export"
    if out is None and folder.is_symlink():
        raise RunError(f"{short_path(folder)} is a link. To write there, give it as --out.")
    view = Follower(run).view
    policies, step = _policy_files(run, warn)
    if onnx:
        from coachbox.trainers.export_onnx import onnx_policy  # It loads NumPy.

        policies = [*policies, onnx_policy(run, trust=trust)]
    if not policies:
        warn(f"{run.name} has saved no policy to export.")
    score = view.present_score if step == view.step else None
    results = {key: value for key, value in results_of(view, score).items() if value is not None}
    scores = [_score_file(score, results, view, policies)] if score else []
    examples = _test_files(run, view, step, warn)
    files = [*policies, *scores, *examples, _metrics_file(run), *rating_files(run)]
    try:
        write_export(files, folder, run, own_folder=out is None)
    except OSError as error:
        raise RunError(
            f"Can't write to {short_path(folder)}: {error.strerror}. Choose another --out."
        ) from error
    return Exported(folder, files, results if scores else {})


def unreadable(path: Path) -> RunError:
    return RunError(f"{path} can't be read. Resume the run, or restore it from a copy.")


def _policy_files(run: RunDirectory, warn: Warn) -> Export:
    """What the run's trainer exports, which by default is its latest checkpoint and its best."""
    if run.manifest.trainer == OWN_LOOP:
        return [], None
    if export := trainer_spec({**run.manifest.config, "trainer": run.manifest.trainer}).export:
        return export(run, warn)
    checkpoint, damaged = last_whole_checkpoint(run.checkpoints)
    for path in damaged:
        warn(f"{path} is damaged, so an earlier checkpoint is used.")
    if checkpoint is None:
        return [], None
    suffix, step = checkpoint.path.suffix, checkpoint.header.step
    holds = f"the checkpoint of step {step:,}"
    files = [ExportedFile(f"policy{suffix}", checkpoint.path.read_bytes(), holds)]
    for best in run.checkpoints.glob(f"best{suffix}"):
        holds = "the checkpoint with the best periodic score"
        files.append(ExportedFile(best.name, best.read_bytes(), holds))
    return files, step


def _score_file(
    score: events.Evaluated, results: dict[str, Any], view: RunView, policies: list[ExportedFile]
) -> ExportedFile:
    """`score.json`, which names the one exported file or folder that the score is of."""
    policy = min((file.name for file in policies), key=lambda name: name.endswith(".txt"))
    policy = policy.partition("/")[0]
    measure = score.model_dump(include={"step", "count", "unit", "unscored", "backend", "opponent"})
    data = as_json({"policy": policy} | results | measure)
    return ExportedFile("score.json", data, f"{policy} scores {result_words(view, score)}")


def _test_files(
    run: RunDirectory, view: RunView, step: int | None, warn: Warn
) -> list[ExportedFile]:
    """The test's examples, if it was of the policy of this step."""
    path = evidence_path(run, TEST)
    test = read_evidence(path)
    if test is None and path.exists():
        warn(f"{short_path(path)} is damaged, so the test's examples are left out.")
    if not (test and test.examples and test.step == step and still_holds(test, view)):
        return []
    rows = [_test_row(number, one) for number, one in enumerate(test.examples, start=1)]
    columns = [key for key in rows[0] if not key.endswith("_trace")]
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(columns)
    for row in rows:
        cells = (row[key] for key in columns)
        table.writerow(spreadsheet_text(x) if isinstance(x, str) else x for x in cells)
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    holds = f"{counted(len(rows), 'test example')}, with the start's response and the result's"
    return [
        # Excel reads UTF-8 only after a byte order mark.
        ExportedFile("test_examples.csv", text.getvalue().encode("utf-8-sig"), holds),
        ExportedFile("test_examples.jsonl", lines.encode(), "the same, with the model calls"),
    ]


def _test_row(number: int, example: Paired) -> dict[str, Any]:
    row = {"example": number, "query": example.query, "answer": example.answer}
    for side, graded in (("start", example.before), ("final", example.after)):
        row |= {f"{side}_{key}": value for key, value in graded.model_dump().items()}
    return row | {"outcome": example.outcome}


def _metrics_file(run: RunDirectory) -> ExportedFile:
    rows = {
        one.step: one.values
        | {name.replace("/", "/baseline_", 1): x for name, x in one.baseline.items()}
        for one in read_history(run)
    }
    names = sorted({name for row in rows.values() for name in row})
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(["step", *map(spreadsheet_text, names)])
    table.writerows([step, *map(rows[step].get, names)] for step in sorted(rows))
    holds = f"{counted(len(names), 'metric')} at {counted(len(rows), 'step')}"
    return ExportedFile("metrics.csv", text.getvalue().encode(), holds)


def as_json(value: object) -> bytes:
    return (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode()
