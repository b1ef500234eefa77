"""The run table of `compare`: runs side by side, from their files alone."""

import json as jsonlib
import shutil
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from coachbox.cli.output import Output, print_note
from coachbox.cli.reports.listing import cost_cell, describe, score_cell, steps_cell
from coachbox.configs.differences import differences, flattened
from coachbox.runlog import Follower, RunDirectory, find_run
from coachbox.runlog.intervals import mean_interval
from coachbox.runlog.reading.formatting import printable
from coachbox.runlog.reading.results import results_of
from coachbox.runlog.storage.directory import is_run, runs_folder
from coachbox.trainers.policies.builtin import BUILTIN_POLICIES

_BESIDE_THE_POINT = {
    *("seed", "exp_name", "device", "tb_dir", "keep_checkpoints", "experiments_dir"),
    *("budget_usd", "budget_tokens", "max_concurrency", "max_outage"),
}
"""Settings in which the seeds of one config may differ."""
_MOST_SETTING_COLUMNS = 4
_LONGEST_VALUE = 32

Row = dict[str, Any]


@dataclass
class _Group:
    """Runs of one config, each with a seed of its own."""

    config: dict[str, Any]
    rows: list[Row] = field(default_factory=list)

    @property
    def name(self) -> str:
        return str(self.rows[0]["name"])

    @property
    def scored(self) -> list[Row]:
        return [row for row in self.rows if row["score"] is not None]

    def figures(self, key: str) -> tuple[float | None, tuple[float, float] | None]:
        """The mean and its interval, over the runs that have a final score."""
        values = [row[key] for row in self.scored if row[key] is not None]
        return statistics.fmean(values) if values else None, mean_interval(values)


def runs_among(
    names: Sequence[str], runs_dir: Path | None, *, only: bool
) -> dict[str, RunDirectory]:
    """The runs, by the names given. Unless `only`, a file or a built-in player is passed over."""
    folder = runs_folder(runs_dir)

    def is_other(name: str) -> bool:
        return name in BUILTIN_POLICIES or (not is_run(folder / name) and Path(name).is_file())

    return {name: find_run(name, folder) for name in names if only or not is_other(name)}


def are_unlike(runs: Iterable[RunDirectory]) -> bool:
    """Each trainer scores its runs in its own way, so only measuring can compare two trainers."""
    return len({run.manifest.trainer for run in runs}) > 1


def compare(runs: Iterable[RunDirectory], *, json: bool) -> int:
    """Print the runs, with seeds grouped, and the settings in which the groups differ."""
    distinct = distinct_runs(runs)
    print_comparison(distinct, Output(json=json))
    if len(distinct) > 1:
        print_note("These are stored scores. --episodes N measures all on the same seeds.")
    return 0


def print_training(runs: Iterable[RunDirectory], output: Output) -> None:
    """The run table, as what comes before a measurement."""
    distinct = distinct_runs(runs)
    groups = _grouped(distinct)
    output.line("Training, with the scores that each run stored")
    settings = {} if are_unlike(distinct) else _differing([group.config for group in groups])
    _print_tables(groups, settings, output)
    output.line("")


def stored_row(run: RunDirectory) -> Row:
    """A run as one of the `runs` in a JSON line."""
    return _row(run, run.read_config().get("seed"), False)


def print_comparison(runs: Sequence[RunDirectory], output: Output) -> None:
    """The run table, or a JSON line for each group, and then what to bear in mind."""
    groups = _grouped(runs)
    settings = _differing([group.config for group in groups])
    if output.json:
        for index, group in enumerate(groups):
            output.record(_record(group, {key: row[index] for key, row in settings.items()}))
    else:
        _print_tables(groups, settings, output)
    for note in _caveats(groups):
        print_note(note)


def distinct_runs(runs: Iterable[RunDirectory]) -> list[RunDirectory]:
    return list({run.path.resolve(): run for run in runs}.values())


def _grouped(runs: Sequence[RunDirectory]) -> list[_Group]:
    """A seed's second run is no second sample, so it starts another group."""
    names = [run.name for run in runs]
    stored = [(run.read_config(), run) for run in runs]
    rows = [_row(run, config.get("seed"), names.count(run.name) > 1) for config, run in stored]
    groups: list[_Group] = []
    # Where a failed seed was run again, it is the finished run that joins the others.
    for row, (config, run) in sorted(
        zip(rows, stored, strict=True), key=lambda p: p[0]["score"] is None
    ):
        shared = _recipe(run, config)
        for group in groups:
            if group.config == shared and all(row["seed"] != one["seed"] for one in group.rows):
                group.rows.append(row)
                break
        else:
            groups.append(_Group(shared, [row]))
    for group in groups:
        group.rows.sort(key=rows.index)
    return sorted(groups, key=lambda group: rows.index(group.rows[0]))


def _recipe(run: RunDirectory, config: dict[str, Any]) -> dict[str, Any]:
    """What a group's runs share. One that was steered to a value is not one that always had it."""
    shared = {key: value for key, value in config.items() if key not in _BESIDE_THE_POINT}
    first = flattened(run.manifest.config)
    was = {key: first[key] for key, now in flattened(shared).items() if first.get(key, now) != now}
    return {"trainer": run.manifest.trainer} | shared | ({"at_first": was} if was else {})


def _differing(configs: Sequence[dict[str, Any]]) -> dict[str, list[Any]]:
    """That one trainer has a setting and another has no such thing is not a difference."""
    flats = [flattened(config) for config in configs]

    def is_a_choice(key: str) -> bool:
        trainers = [flat["trainer"] for flat in flats if key in flat]
        values = [flat.get(key) for flat in flats if flat["trainer"] in trainers]
        return any(value != values[0] for value in values)

    return {key: row for key, row in differences(configs).items() if is_a_choice(key)}


def _row(run: RunDirectory, seed: object, has_a_namesake: bool) -> Row:
    follower = Follower(run)
    final = follower.view.scores.get("final")
    against = f" against {final.opponent}" if final and final.opponent else ""
    row = describe(follower)
    return row | {
        "name": str(run.path) if has_a_namesake else run.name,
        "seed": seed,
        **results_of(follower.view, final),
        "scored_on": final and final.backend + against,
    }


def _record(group: _Group, settings: dict[str, Any]) -> dict[str, Any]:
    score, interval = group.figures("score")
    costs = [row["cost_usd"] for row in group.rows]
    return {
        "settings": settings,
        "seeds": [row["seed"] for row in group.rows],
        "scored": len(group.scored),
        "score": score,
        "score_interval": interval,
        "baseline_score": group.figures("baseline_score")[0],
        "cost_usd": None if None in costs else sum(costs),
        "runs": group.rows,
    }


def _print_tables(groups: Sequence[_Group], settings: dict[str, list[Any]], output: Output) -> None:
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


def _run_table(groups: Sequence[_Group], settings: dict[str, list[str]]) -> list[list[str]]:
    table = [["RUN", "STATE", "STEPS", "BASELINE", "SCORE", "VERDICT", "COST", *settings]]
    for index, group in enumerate(groups):
        values = [column[index] for column in settings.values()]
        if len(group.rows) == 1:
            table.append([*_run_cells(group.rows[0]), *values])
            continue
        table.append([*_group_cells(group), *values])
        table += [[*_run_cells(row, "  "), *[""] * len(values)] for row in group.rows]
    return table


def _title(group: _Group) -> str:
    """What the runs' names share, if they are named by their seeds."""
    if len(group.rows) == 1:
        return group.name
    stems = {row["name"].replace(f"-seed{row['seed']}", "") for row in group.rows}
    return f"{stems.pop() if len(stems) == 1 else f'{group.name}...'} ({len(group.rows)} seeds)"


def _group_cells(group: _Group) -> list[str]:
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


def _caveats(groups: Sequence[_Group]) -> list[str]:
    rows = [row for group in groups for row in group.rows]
    notes = []
    if any(len(group.scored) > 1 for group in groups):
        notes.append(
            "A group's score is the mean of its seeds, with Student's 95% interval over them."
        )
    if any(row["score"] is None for row in rows):
        notes.append("Only a finished run has a score, or counts toward a mean.")
    if len(grounds := sorted({row["scored_on"] for row in rows} - {None})) > 1:
        notes.append(f"The scores were not all measured alike: {'; '.join(grounds)}.")
    if any(row["mock"] for row in rows):
        notes.append("A run on the mock model learns nothing, so its score means nothing.")
    return notes
