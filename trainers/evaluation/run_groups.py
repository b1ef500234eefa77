"""Runs side by side, from their files alone, with the seeds of one config grouped."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coachbox.configs.differences import differences, flattened
from coachbox.runlog import Follower, RunDirectory, find_run
from coachbox.runlog.intervals import mean_interval
from coachbox.runlog.reading.results import results_of, run_record
from coachbox.runlog.storage.directory import is_run, runs_folder
from coachbox.trainers.policies.builtin import BUILTIN_POLICIES

_IGNORED_SETTINGS = {
    *("seed", "exp_name", "device", "tb_dir", "keep_checkpoints", "experiments_dir"),
    *("budget_usd", "budget_tokens", "max_concurrency", "max_outage"),
}
"""Settings in which the seeds of one config may differ."""
Row = dict[str, Any]


@dataclass
class RunGroup:
    """Runs of one config, each with a seed of its own."""

    config: dict[str, Any]
    rows: list[Row]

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
    """Find the named runs. Files and built-in players are skipped, or with `only` are errors."""
    folder = runs_folder(runs_dir)

    def is_other(name: str) -> bool:
        return name in BUILTIN_POLICIES or (not is_run(folder / name) and Path(name).is_file())

    return {name: find_run(name, folder) for name in names if only or not is_other(name)}


def are_unlike(runs: Iterable[RunDirectory]) -> bool:
    """Whether the runs are from several trainers, whose stored scores can't be compared."""
    return len({run.manifest.trainer for run in runs}) > 1


def stored_row(run: RunDirectory, *, by_path: bool = False) -> Row:
    """Describe a run as one of the `runs` in a JSON line."""
    follower = Follower(run)
    final = follower.view.scores.get("final")
    against = f" against {final.opponent}" if final and final.opponent else ""
    return run_record(follower) | {
        "name": str(run.path) if by_path else run.name,
        "seed": run.read_config().get("seed"),
        **results_of(follower.view, final),
        "scored_on": final and final.backend + against,
    }


def group_runs(runs: Iterable[RunDirectory]) -> list[RunGroup]:
    """Group the runs that differ only in seed. A second run of a seed starts another group."""
    runs = {run.path.resolve(): run for run in runs}.values()
    names = [run.name for run in runs]
    rows = [stored_row(run, by_path=names.count(run.name) > 1) for run in runs]
    groups: list[RunGroup] = []
    # Where a failed seed was run again, it is the finished run that joins the others.
    for row, run in sorted(zip(rows, runs, strict=True), key=lambda pair: pair[0]["score"] is None):
        shared = _shared_settings(run)
        for group in groups:
            if group.config == shared and all(row["seed"] != one["seed"] for one in group.rows):
                group.rows.append(row)
                break
        else:
            groups.append(RunGroup(shared, [row]))
    for group in groups:
        group.rows.sort(key=rows.index)
    return sorted(groups, key=lambda group: rows.index(group.rows[0]))


def _shared_settings(run: RunDirectory) -> dict[str, Any]:
    """The settings that a group's runs share, with the first values of any that were changed."""
    config, first = run.read_config(), flattened(run.manifest.config)
    shared = {key: value for key, value in config.items() if key not in _IGNORED_SETTINGS}
    was = {key: first[key] for key, now in flattened(shared).items() if first.get(key, now) != now}
    return {"trainer": run.manifest.trainer} | shared | ({"at_first": was} if was else {})


def differing_settings(groups: Sequence[RunGroup]) -> dict[str, list[Any]]:
    """The settings in which groups differ, comparing only trainers that have the setting."""
    configs = [group.config for group in groups]
    flats = [flattened(config) for config in configs]

    def is_a_choice(key: str) -> bool:
        trainers = [flat["trainer"] for flat in flats if key in flat]
        values = [flat.get(key) for flat in flats if flat["trainer"] in trainers]
        return any(value != values[0] for value in values)

    return {key: row for key, row in differences(configs).items() if is_a_choice(key)}


def group_record(group: RunGroup, settings: dict[str, Any]) -> dict[str, Any]:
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


def caveats(groups: Sequence[RunGroup]) -> list[str]:
    """The notes to print below a table of these groups."""
    rows = [row for group in groups for row in group.rows]
    notes = []
    if any(len(group.scored) > 1 for group in groups):
        notes.append(
            "A group's score is the mean of its seeds, with Student's 95% interval over them."
        )
    if any(row["score"] is None for row in rows):
        notes.append("Only a finished run has a score, or counts toward a mean.")
    if len(backends := sorted({row["scored_on"] for row in rows} - {None})) > 1:
        notes.append(f"The scores were not all measured alike: {'; '.join(backends)}.")
    if any(row["mock"] for row in rows):
        notes.append("A run on the mock model learns nothing, so its score means nothing.")
    return notes
