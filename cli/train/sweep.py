"""`train` with several configs or seeds."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from coachbox.cli import watching
from coachbox.cli.output import Output, print_note
from coachbox.cli.train import training
from coachbox.cli.train.printer import Printer, follow_together
from coachbox.cli.train.training import Launch
from coachbox.configs import ConfigError
from coachbox.configs.loading.overrides import Overrides
from coachbox.runlog import Follower, RunDirectory
from coachbox.runlog.reading.formatting import counted
from coachbox.runlog.storage.directory import runs_folder
from coachbox.runlog.storage.removal import is_failed_start
from coachbox.trainers.sweeps import queue
from coachbox.trainers.sweeps.plan import PlannedRun, parse_seeds, plan_sweep
from coachbox.trainers.sweeps.start import enqueue_all


def train(
    sources: Sequence[str],
    seeds_text: str | None,
    at_once: int,
    overrides: Overrides,
    run_name: str | None,
    resume_if_exists: bool,
    runs_dir: Path | None,
    launch: Launch,
) -> int:
    """Make a run of each config with each seed, and return the worst of their exit codes."""
    seeds = [] if seeds_text is None else parse_seeds(seeds_text)
    if seeds and overrides.flags.get("seed") is not None:
        raise ConfigError("Give either --seed or --seeds.")
    if len(sources) == 1 and len(seeds) <= 1:
        for seed in seeds:  # Named as in a longer list, so that the list may grow.
            overrides = replace(overrides, flags={**overrides.flags, "seed": str(seed)})
            run_name = run_name and f"{run_name}-seed{seed}"
        return training.train(sources[0], overrides, run_name, resume_if_exists, runs_dir, launch)

    folder = runs_folder(runs_dir)
    entries = plan_sweep(
        sources,
        seeds,
        overrides,
        run_name,
        folder,
        resume_if_exists=resume_if_exists,
        warn=print_note,
    )
    runs, jobs = enqueue_all(entries, folder)
    if jobs:
        _announce(entries, at_once)
    if launch.tui and jobs:
        queue.work_through_detached(jobs, at_once, launch.deadline)
        watching.open_tui(jobs[0].lock.run)
        return _report_ended(runs)
    interrupted = _work_in_the_foreground(jobs, at_once, launch) if jobs else 0
    outcomes = {job.lock.run.path: job.outcome for job in jobs}
    exit_code = interrupted
    for entry, run in zip(entries, runs, strict=True):
        follower = outcomes.get(run.path) or Follower(run)
        exit_code = max(exit_code, watching.conclude(follower, launch.output, new=not entry.run))
    if not (launch.output.json or interrupted):
        _compare(runs, launch.output)
    return exit_code


def _announce(entries: Sequence[PlannedRun], at_once: int) -> None:
    configs = [entry.config for entry in entries if not entry.finished]
    count = len(configs)
    print_note(f"Training {counted(count, 'run')}, {min(at_once, count)} at a time.")
    caps = [config.budget_usd for config in configs if hasattr(config, "budget_usd")]
    if len(caps) > 1 and None not in caps:
        print_note(f"Each has its own budget, so together they may spend ${sum(caps):g}.")


def _work_in_the_foreground(jobs: Sequence[queue.Job], at_once: int, launch: Launch) -> int:
    runs, over = [job.lock.run for job in jobs], threading.Event()
    width = max(len(run.name) for run in runs)
    printers = [Printer(Follower(run), launch.output, run.name.ljust(width)) for run in runs]
    printing = threading.Thread(
        target=follow_together, args=[printers, launch.output, over.is_set], daemon=True
    )
    printing.start()
    interrupted = queue.work_through(jobs, at_once, launch.deadline)
    over.set()
    printing.join()
    return interrupted


def _compare(runs: Sequence[RunDirectory], output: Output) -> None:
    from coachbox.cli.reports.comparison import print_comparison  # It loads NumPy.

    if remaining := [run for run in runs if run.config.exists()]:
        output.line("")
        print_comparison(remaining, output)


def _report_ended(runs: Sequence[RunDirectory]) -> int:
    """Say how runs have ended, with the worst exit code. Leaving the TUI has named the others."""
    followers = (Follower(run) for run in runs if run.path.exists())
    over = [one for one in followers if not one.alive]
    Output().table([(one.run.name, one.state) for one in over])
    for one in over:
        if is_failed_start(one.run.path):
            watching.conclude(one, Output(), new=True)
    ends = (one.view.ended for one in over)
    return max((ended.exit_code if ended else 3 for ended in ends), default=0)
