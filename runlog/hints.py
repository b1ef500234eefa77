"""Paths and commands, in the form in which a user would type them."""

import shlex
import shutil
import sys
from pathlib import Path

from coachbox.runlog.storage.directory import RunDirectory, runs_folder


def command_for(verb: str, run: RunDirectory) -> str:
    """A command on a run that works as printed, from the user's present shell."""
    program = sys.argv[0]
    on_path = shutil.which("coachbox")
    if program.endswith("__main__.py"):
        start = [sys.executable, "-m", "coachbox.cli"]
    elif on_path and Path(on_path).resolve() == Path(program).resolve():
        start = ["coachbox"]
    else:
        start = [program]
    by_name = (runs_folder() / run.name).resolve() == run.path.resolve()
    by_name &= not (verb == "eval" and run.name in ("random", "rule"))  # Built-in players' names.
    return shlex.join([*start, verb, run.name if by_name else short_path(run.path)])


def short_path(path: Path) -> str:
    """A path from the working folder, if it lies below it."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
