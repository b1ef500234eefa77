"""Grouping the seeds of one config, from the runs' files alone."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import Any

from coachbox.configs import ConfigError
from coachbox.configs.changes import LENGTH_KEYS
from coachbox.configs.differences import differences, flattened
from coachbox.configs.loading.loader import checked_config
from coachbox.runlog import Follower, RunDirectory, find_run
from coachbox.runlog.intervals import mean_interval
from coachbox.runlog.reading.formatting import setting_words
from coachbox.runlog.reading.results import results_of, run_record
from coachbox.runlog.seed_statistics import improvement, iqm, iqm_interval
from coachbox.runlog.storage.directory import is_run, runs_folder
from coachbox.runlog.storage.sweeps import is_trial, membership_of
from coachbox.trainers.policies.builtin import builtin_policy

_IGNORED_SETTINGS = {
    *("seed", "exp_name", "device", "tb_dir", "keep_checkpoints", "experiments_dir"),
    *("num_env_workers", "track"),
    *("budget_usd", "budget_tokens", "max_concurrency", "max_outage", "max_retries"),
}
"""Settings in which the seeds of one config may differ."""
_TASK_SETTINGS = ("env_id", "dataset")
Row = dict[str, Any]


def runs_among(
    names: Sequence[str], runs_dir: Path | None, *, only: bool
) -> dict[str, RunDirectory]:
    """Find the named runs. Files and built-in players are skipped, or with `only` are errors."""
    folder = runs_folder(runs_dir)

    def is_other(name: str) -> bool:
        is_file = not is_run(folder / name) and Path(name).is_file()
        return is_file or builtin_policy(name) is not None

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


def group_runs(runs: Iterable[RunDirectory]) -> list[Row]:
    """Group the runs that differ only in seed, and describe each group as its JSON line.

    A second run of a seed starts another group.
    """
    runs = {run.path.resolve(): run for run in runs}.values()
    names = Counter(run.name for run in runs)
    rows = [stored_row(run, by_path=names[run.name] > 1) for run in runs]
    places = {row["run_dir"]: place for place, row in enumerate(rows)}
    groups: list[tuple[Row, bool, list[Row]]] = []
    # Where a failed seed was run again, it is the finished run that joins the others.
    for row, run in sorted(zip(rows, runs, strict=True), key=lambda pair: pair[0]["score"] is None):
        shared, trial = _shared_settings(run), is_trial(run)
        for config, of_trials, members in groups:
            is_alike = config == shared and not (trial or of_trials)
            if is_alike and all(row["seed"] != one["seed"] for one in members):
                members.append(row)
                break
        else:
            groups.append((shared, trial, [row]))
    for *_, members in groups:
        members.sort(key=lambda row: places[row["run_dir"]])
    groups.sort(key=lambda group: places[group[2][0]["run_dir"]])
    by_path = {str(run.path): run for run in runs}
    firsts = [by_path[members[0]["run_dir"]] for *_, members in groups]
    settings = _telling_settings([config for config, *_ in groups], firsts)
    records = [
        {
            "settings": own,
            "task": _task_of(config),
            "trial": trial,
        }
        | _statistics(members)
        for (config, trial, members), own in zip(groups, settings, strict=True)
    ]
    return [_with_improvement(record, records) for record in records]


def title_of(group: Row) -> str:
    """What the names of a group's runs share."""
    rows = group["runs"]
    first: str = rows[0]["name"]
    stems = {row["name"].replace(f"-seed{row['seed']}", "") for row in rows}
    return first if len(rows) == 1 else stems.pop() if len(stems) == 1 else f"{first}..."


def labels_of(groups: Sequence[Row]) -> list[str]:
    """For each group, the settings that set it apart, or its title if those are too many."""
    keys = [
        key
        for key in (groups[0]["settings"] if groups else ())
        if len({repr(group["settings"][key]) for group in groups}) > 1
    ]
    labels = [setting_words({key: group["settings"][key] for key in keys}) for group in groups]
    are_plain = keys and len(set(labels)) == len(labels) and max(map(len, labels)) <= 60
    return labels if are_plain else list(map(title_of, groups))


def _telling_settings(configs: Sequence[Row], runs: Sequence[RunDirectory]) -> list[Row]:
    """What tells groups apart: the keys that their sweep varies if those do, or all that differ."""
    keys = _differing_keys(configs)
    differing = [{key: config.get(key) for key in keys} for config in configs]
    members = list(filter(None, map(membership_of, runs)))
    is_one_sweep = len(members) == len(runs) and len({one.id for one in members}) == 1
    if is_one_sweep and len({one.setting_key for one in members}) == len(set(map(repr, differing))):
        return [dict(one.settings) for one in members]
    return differing


def _shared_settings(run: RunDirectory) -> dict[str, Any]:
    """The settings that a group's runs share, with the first values of any that were changed."""
    config, first = run.read_config(), flattened(run.manifest.config)
    with suppress(ConfigError):  # A setting that is newer than the run has its default.
        config = checked_config(config, run.name).to_dict() | config
    shared = {key: value for key, value in flattened(config).items() if not _is_ignored(key)}
    was = {f"at_first.{k}": first[k] for k, now in shared.items() if first.get(k, now) != now}
    if membership_of(run):  # A sweep may have made it longer, and then added seeds.
        was = {key: x for key, x in was.items() if key.removeprefix("at_first.") not in LENGTH_KEYS}
    return {"trainer": run.manifest.trainer} | shared | was


def _is_ignored(key: str) -> bool:
    return re.sub(r"^\w*llm_config\.", "", key) in _IGNORED_SETTINGS


def _differing_keys(configs: Sequence[Row]) -> list[str]:
    """The settings in which flat configs differ, comparing only trainers that have the setting."""

    def is_a_choice(key: str) -> bool:
        trainers = [config["trainer"] for config in configs if key in config]
        values = [config.get(key) for config in configs if config["trainer"] in trainers]
        return any(value != values[0] for value in values)

    return list(filter(is_a_choice, differences(configs)))


def _task_of(config: Row) -> str:
    """The environment or the data set. Scores on two tasks can't be compared."""
    return next((str(config[key]) for key in _TASK_SETTINGS if config.get(key)), "")


def _with_improvement(group: Row, groups: Sequence[Row]) -> Row:
    """Add the probability that a run of the group beats one of the first group on its task."""
    alike = (one for one in groups if one["task"] == group["task"] and not one["trial"])
    first = next((one for one in alike if one["scored"]), group)
    chance, interval = None, None
    if first is not group and group["scored"] and not group["trial"]:
        chance, interval = improvement(_scores_of(group["runs"]), _scores_of(first["runs"]))
    return group | {
        "improvement": chance,
        "improvement_interval": interval,
        "improvement_over": None if chance is None else title_of(first),
    }


def _scores_of(rows: Sequence[Row]) -> list[float]:
    return [row["score"] for row in rows if row["score"] is not None]


def _statistics(rows: list[Row]) -> Row:
    """They are of the runs that have a final score."""
    scored = [row for row in rows if row["score"] is not None]
    scores, costs = [row["score"] for row in scored], [row["cost_usd"] for row in rows]
    baselines = [row["baseline_score"] for row in scored if row["baseline_score"] is not None]
    return {
        "seeds": [row["seed"] for row in rows],
        "scored": len(scored),
        "score": fmean(scores) if scores else None,
        "score_interval": mean_interval(scores),
        "iqm": float(iqm(scores)) if scores else None,
        "iqm_interval": iqm_interval(scores),
        "baseline_score": fmean(baselines) if baselines else None,
        "cost_usd": None if None in costs else sum(costs),
        "runs": rows,
    }
