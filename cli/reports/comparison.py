"""The run table of `compare`: runs side by side, from their files alone."""

import json as jsonlib
import shutil
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from coachbox.cli.output import Output, print_note
from coachbox.cli.reports.listing import cost_cell, score_cell, steps_cell
from coachbox.cli.reports.statistics import FORMATS, Format, statistics_note, statistics_table
from coachbox.runlog import RunDirectory
from coachbox.runlog.reading.formatting import printable
from coachbox.trainers.evaluation.run_groups import Row, are_unlike, group_runs, title_of

_MOST_SETTING_COLUMNS = 4
_LONGEST_VALUE = 32


def print_training(runs: Collection[RunDirectory], output: Output) -> None:
    """Print the run table that comes before a measurement."""
    groups = group_runs(runs)
    output.line("Training, with the scores that each run stored")
    _print_tables(groups, () if are_unlike(runs) else groups[0]["settings"], output)
    output.line("")


def print_comparison(runs: Collection[RunDirectory], output: Output, form: Format = "text") -> None:
    """Print the run table, or a JSON line for each group, and then what to bear in mind."""
    groups = group_runs(runs)
    if form != "text":
        output.line(FORMATS[form](groups))
        print_note(statistics_note(groups))
    elif output.json:
        for group in groups:
            output.record(group)
    else:
        _print_tables(groups, groups[0]["settings"], output)
        if len(groups) > 1 and any(group["scored"] > 1 for group in groups):
            output.line("")
            output.table(statistics_table(groups))
            print_note(statistics_note(groups))
    rows = [row for group in groups for row in group["runs"]]
    if any(group["scored"] > 1 for group in groups):
        print_note(
            "A group's score is the mean of its seeds, with Student's 95% interval over them."
        )
    if any(row["score"] is None for row in rows):
        print_note("Only a finished run has a score, or counts toward a mean.")
    if len(backends := sorted({row["scored_on"] for row in rows} - {None})) > 1:
        print_note(f"The scores were not all measured alike: {'; '.join(backends)}.")
    if any(row["mock"] for row in rows):
        print_note("A run on the mock model learns nothing, so its score means nothing.")


def _print_tables(groups: Sequence[Row], settings: Iterable[str], output: Output) -> None:
    """The settings are columns of the run table if they fit, and else get a table of their own."""
    texts = {key: _value_cells([group["settings"][key] for group in groups]) for key in settings}
    table = _run_table(groups, texts)
    width = sum(2 + max(map(len, column)) for column in zip(*table, strict=True))
    too_wide = output.live and width > shutil.get_terminal_size().columns
    if not texts or (len(texts) <= _MOST_SETTING_COLUMNS and not too_wide):
        output.table(table)
        return
    output.table(_run_table(groups, {}))
    output.line("")
    header = ["SETTING", *map(_title, groups)]
    output.table([header, *([key, *column] for key, column in texts.items())])


def _run_table(groups: Sequence[Row], settings: dict[str, list[str]]) -> list[list[str]]:
    table = [["RUN", "STATE", "STEPS", "BASELINE", "SCORE", "VERDICT", "COST", *settings]]
    for index, group in enumerate(groups):
        rows, values = group["runs"], [column[index] for column in settings.values()]
        if len(rows) == 1:
            table.append([*_run_cells(rows[0]), *values])
            continue
        state = f"{group['scored']} of {len(rows)} scored"
        table.append([_title(group), state, "", *_scores(group), "", cost_cell(*rows), *values])
        table += [[*_run_cells(row, "  "), *[""] * len(values)] for row in rows]
    return table


def _title(group: Row) -> str:
    count = len(group["runs"])
    return f"{title_of(group)} ({count} seeds)" if count > 1 else title_of(group)


def _run_cells(row: Row, indent: str = "") -> list[str]:
    results = (*_scores(row), row["verdict"] or "-")
    return [indent + row["name"], row["status"], steps_cell(row), *results, cost_cell(row)]


def _scores(row: Row) -> tuple[str, str]:
    """The baseline and the score of a run or a group."""
    baseline = row["baseline_score"]
    return "-" if baseline is None else f"{baseline:z.2f}", score_cell(row)


def _value_cells(values: Sequence[Any]) -> list[str]:
    """Long values, such as prompts, are shown from near where they start to differ."""
    texts = [_as_text(value) for value in values]
    long = {text for text in texts if len(text) > _LONGEST_VALUE}
    parting = (at for at, letters in enumerate(zip(*long, strict=False)) if len(set(letters)) > 1)
    same = next(parting, min(map(len, long))) if len(long) > 1 else 0
    start = same - _LONGEST_VALUE // 4 if same > _LONGEST_VALUE // 2 else 0
    texts = [f"...{text[start:]}" if start and text in long else text for text in texts]
    return [t if len(t) <= _LONGEST_VALUE else f"{t[: _LONGEST_VALUE - 3]}..." for t in texts]


def _as_text(value: Any) -> str:
    if value is None:
        return "-"
    text = value if isinstance(value, str) and value else jsonlib.dumps(value, ensure_ascii=False)
    return " ".join(printable(text).split())
