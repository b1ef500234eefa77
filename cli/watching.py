"""`attach`, and the TUI as every command opens it."""

from pathlib import Path

from coachbox.cli.output import Output, command_for, has_terminal, print_error, short_path
from coachbox.cli.printer import Printer, print_summary
from coachbox.runlog import Follower, RunDirectory, RunError, find_run, list_runs
from coachbox.runlog.directory import runs_folder
from coachbox.runlog.lock import has_host


class _Services:
    """What the TUI can't do with the run's files alone."""

    def resume(self, run: RunDirectory) -> None:
        from coachbox.trainers.host.serving import serve_detached, take_run
        from coachbox.trainers.host.settings import stored_config

        stored_config(run)
        serve_detached(take_run(run))


def attach(
    name: str | None, runs_dir: Path | None, *, readonly: bool, no_tui: bool, json: bool
) -> int:
    """Show a run. Its exit code is not this command's."""
    folder = runs_folder(runs_dir)
    run = _latest_run(folder) if name is None else find_run(name, folder)
    if has_terminal() and not (no_tui or json):
        open_tui(run, readonly=readonly)
        return 0
    output, follower = Output(json=json), Follower(run, replay=True)
    Printer(follower, output).follow(lambda: not has_host(run))
    conclude(follower, output)
    return 0


def home(runs_dir: Path | None, *, readonly: bool) -> int:
    """Show every run, and the launcher."""
    return attach(None, runs_dir, readonly=readonly, no_tui=False, json=False)


def open_tui(run: RunDirectory, *, readonly: bool = False) -> int:
    """Show the TUI until the user quits, and then say how to come back."""
    from coachbox.tui import CoachboxApp

    follower = Follower(run)
    CoachboxApp(follower, _Services(), readonly=readonly).run()
    follower.catch_up()
    if not follower.alive:
        return conclude(follower, Output())
    state = "paused" if follower.state == "paused" else "still training"
    Output().line(
        f"{run.name} is {state}, and no longer needs this terminal.\n"
        f"  come back    {command_for('attach', run)}\n"
        f"  stop it      {command_for('stop', run)}"
    )
    return 0


def conclude(follower: Follower, output: Output) -> int:
    """Print the end of a run whose host is gone, and return its exit code."""
    run, view = follower.run, follower.view
    if view.ended:
        print_summary(run, view.ended, view, output)
        return view.ended.exit_code
    reason = f"{run.name} lost its process at step {view.step:,}"
    print_error(
        f"{reason}; {short_path(run.host_log)} may say why. "
        f"To continue from the last checkpoint: {command_for('resume', run)}"
    )
    if output.json:
        output.record(
            {"status": "failed", "run_dir": str(run.path), "steps": view.step, "reason": reason}
        )
    return 3


def _latest_run(folder: Path) -> RunDirectory:
    runs = []
    for path in list_runs(folder):
        try:
            runs.append(RunDirectory.open(path))
        except RunError:
            continue
    if not runs:
        raise RunError(f"There are no runs in {folder}. Start one: coachbox train pistonball-ppo")
    return max(runs, key=lambda run: (has_host(run), run.manifest.created))
