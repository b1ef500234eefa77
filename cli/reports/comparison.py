"""The run table of `compare`: runs side by side, from their files alone."""

import json as jsonlib
import shutil
from collections.abc import Collection, Sequence
from typing import Any

from coachbox.cli.output import Output, print_note
from coachbox.cli.reports.listing import cost_cell, score_cell, steps_cell
from coachbox.runlog import RunDirectory
from coachbox.runlog.reading.formatting import printable
from coachbox.trainers.evaluation.run_groups import (
    Row,
    RunGroup,
    are_unlike,
    caveats,
    differing_settings,
    group_record,
    group_runs,
)

_MOST_SETTING_COLUMNS = 4
_LONGEST_VALUE = 32


def print_training(runs: Collection[RunDirectory], output: Output) -> None:
    """Print the run table that comes before a measurement."""
    groups = group_runs(runs)
    output.line("Training, with the scores that each run stored")
    _print_tables(groups, {} if are_unlike(runs) else differing_settings(groups), output)
    output.line("")


def print_comparison(runs: Collection[RunDirectory], output: Output) -> None:
    """Print the run table, or a JSON line for each group, and then what to bear in mind."""
    groups = group_runs(runs)
    settings = differing_settings(groups)
    if output.json:
        for index, group in enumerate(groups):
            output.record(group_record(group, {key: row[index] for key, row in settings.items()}))
    else:
        _print_tables(groups, settings, output)
    for note in caveats(groups):
        print_note(note)


def _print_tables(
    groups: Sequence[RunGroup], settings: dict[str, list[Any]], output: Output
) -> None:
    """The settings are columns of the run table if they fit, and else get a table of their own."""
    texts = {key: _value_cells(values) for key, values in settings.items()}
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


def _run_table(groups: Sequence[RunGroup], settings: dict[str, list[str]]) -> list[list[str]]:
    table = [["RUN", "STATE", "STEPS", "BASELINE", "SCORE", "VERDICT", "COST", *settings]]
    for index, group in enumerate(groups):
        values = [column[index] for column in settings.values()]
        if len(group.rows) == 1:
            table.append([*_run_cells(group.rows[0]), *values])
            continue
        table.append([*_group_cells(group), *values])
        table += [[*_run_cells(row, "  "), *[""] * len(values)] for row in group.rows]
    return table


def _title(group: RunGroup) -> str:
    """What the runs' names share, if they are named by their seeds."""
    first: str = group.rows[0]["name"]
    if len(group.rows) == 1:
        return first
    stems = {row["name"].replace(f"-seed{row['seed']}", "") for row in group.rows}
    return f"{stems.pop() if len(stems) == 1 else f'{first}...'} ({len(group.rows)} seeds)"


def _group_cells(group: RunGroup) -> list[str]:
    score = score_cell(*group.figures("score"))
    baseline = _figure(group.figures("baseline_score")[0])
    state = f"{len(group.scored)} of {len(group.rows)} scored"
    return [_title(group), state, "", baseline, score, "", cost_cell(*group.rows)]


def _run_cells(row: Row, indent: str = "") -> list[str]:
    score = score_cell(row["score"], row["score_interval"])
    results = (_figure(row["baseline_score"]), score, row["verdict"] or "-")
    return [indent + row["name"], row["status"], steps_cell(row), *results, cost_cell(row)]


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:z.2f}"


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
