"""`distill`."""

from pathlib import Path

from coachbox.cli.output import print_note
from coachbox.cli.train.training import Launch, host_run
from coachbox.configs.loading.overrides import Overrides
from coachbox.runlog.storage.directory import runs_folder
from coachbox.trainers.distill.start import create_distill_run
from coachbox.trainers.host.launch.serving import take_run


def distill(
    name: str,
    overrides: Overrides,
    run_name: str | None,
    runs_dir: Path | None,
    launch: Launch,
    *,
    trust: bool,
) -> int:
    """Start a run that distils another."""
    folder = runs_folder(runs_dir)
    run = create_distill_run(
        name, overrides, folder, run_name, print_note, trust=trust, trains_here=not launch.tui
    )
    return host_run(take_run(run), None, launch)
