"""`train` with several configs or seeds."""

from collections.abc import Sequence

from coachbox.cli import watching
from coachbox.cli.output import Output, print_note
from coachbox.cli.train.printer import Printer, printing_meanwhile
from coachbox.cli.train.training import Launch
from coachbox.configs.loading.overrides import Overrides
from coachbox.runlog import Follower, RunDirectory
from coachbox.runlog.reading.formatting import counted
from coachbox.runlog.storage.removal import is_failed_start
from coachbox.trainers.host.launch.serving import start_process
from coachbox.trainers.sweeps import queue
from coachbox.trainers.sweeps.plan import PlannedRun, enqueue_all, plan_sweep


def train(
    sources: Sequence[str],
    seeds: Sequence[int],
    at_once: int,
    overrides: Overrides,
    run_name: str | None,
    resume_if_exists: bool,
    launch: Launch,
) -> int:
    """Make a run of each config with each seed, and return the worst of their exit codes."""
    entries = plan_sweep(
        sources, seeds, overrides, run_name, launch.folder, resume=resume_if_exists, warn=print_note
    )
    runs, jobs = enqueue_all(entries, launch.folder)
    if jobs:
        _announce(entries, at_once)
    if launch.tui and jobs:
        start_process({job.lock: job.config for job in jobs}, launch.deadline, at_once)
        watching.open_tui(jobs[0].lock.run)
        return _report_ended(runs)
    interrupted = _work_in_the_foreground(jobs, at_once, launch) if jobs else 0
    outcomes = {job.lock.run.path: job.outcome for job in jobs}
    exit_code = interrupted
    for entry, run in zip(entries, runs, strict=True):
        follower = outcomes.get(run.path) or Follower(run)
        exit_code = max(exit_code, watching.conclude(follower, launch.output, new=not entry.run))
    remaining = [run for run in runs if run.config.exists()]
    if remaining and not (launch.output.json or interrupted):
        from coachbox.cli.reports.comparison import print_comparison  # It loads NumPy.

        launch.output.line("")
        print_comparison(remaining, launch.output)
    return exit_code


def _announce(entries: Sequence[PlannedRun], at_once: int) -> None:
    configs = [entry.config for entry in entries if not entry.finished]
    count = len(configs)
    print_note(f"Training {counted(count, 'run')}, {min(at_once, count)} at a time.")
    caps = [config.budget_usd for config in configs if hasattr(config, "budget_usd")]
    if len(caps) > 1 and None not in caps:
        print_note(f"Each has its own budget, so together they may spend ${sum(caps):g}.")


def _work_in_the_foreground(jobs: Sequence[queue.Job], at_once: int, launch: Launch) -> int:
    runs = [job.lock.run for job in jobs]
    width = max(len(run.name) for run in runs)
    printers = [Printer(Follower(run), launch.output, run.name.ljust(width)) for run in runs]
    with printing_meanwhile(printers):
        return queue.work_through(jobs, at_once, launch.deadline)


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
