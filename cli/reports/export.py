"""`export`."""

from pathlib import Path

from coachbox.cli.output import Output, print_note
from coachbox.runlog.hints import short_path
from coachbox.runlog.storage.directory import find_run
from coachbox.trainers.export import export_run


def export(name: str, runs_dir: Path | None, out: Path | None, *, json: bool) -> int:
    run, output = find_run(name, runs_dir), Output(json=json)
    folder, files, results = export_run(run, out, print_note)
    if json:
        names = [file.name for file in files]
        line = {"run_dir": str(run.path), "export_dir": str(folder), "files": names}
        output.record(line | results)
    else:
        output.table([(short_path(folder / file.name), file.holds) for file in files])
    return 0
