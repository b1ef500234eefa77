"""A user's folder, with copies of stored runs and the command line in this process."""

import gc
import json
import os
import shutil
import sys
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest

from coachbox.cli.main import main
from coachbox.runlog import RunDirectory
from coachbox.runlog.storage.checkpoints import list_checkpoints, read_checkpoint
from coachbox.runlog.storage.directory import FORMAT_VERSION
from support import small_runs
from support.scripted_model import ScriptedModel

STORED = Path(__file__).parents[1] / "stored"
_FURTHER = {"ppo": 12, "evolution": 7}


class Done(NamedTuple):
    out: str
    err: str

    @property
    def lines(self):
        return list(map(json.loads, self.out.splitlines()))

    @property
    def error(self):
        """The one message."""
        [error] = [line for line in self.err.splitlines() if line.startswith("Error: ")]
        return error


class Workspace:
    def __init__(self, capfd):
        self._capfd = capfd
        self.model = ScriptedModel()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.model.close()

    def copy(self, name, stored=STORED / f"format-{FORMAT_VERSION}"):
        """A run from another machine, whose config, data and teacher have stayed there."""
        return RunDirectory.open(shutil.copytree(stored / "runs" / name, Path("runs", name)))

    def run(self, *arguments, expect=0):
        stdout = os.dup(1)  # `--json` points it at standard error.
        try:
            argv = ["coachbox", *map(str, arguments)]
            with mock.patch.object(sys, "argv", argv), pytest.raises(SystemExit) as leaving:
                main()
        finally:
            os.dup2(stdout, 1)
            os.close(stdout)
            gc.unfreeze()
        done = Done(*self._capfd.readouterr())
        assert (leaving.value.code or 0) == expect, done.out[-2000:] + done.err
        assert "Traceback" not in done.err
        return done

    def start(self, trainer, *, expect=0, **changes):
        command = small_runs.first_command(trainer, 2, Path.cwd(), self.model.url, **changes)
        return self.run(*command, "--json", expect=expect)

    def further(self, run):
        """The arguments that train a stored run a little further, on this folder's model."""
        key, value = small_runs.length(run.name, _FURTHER.get(run.name, 3))
        model = ["--base-url", self.model.url] * (run.name in small_runs.WITH_A_MODEL)
        return ["resume", run.name, "--set", f"{key}={value}", *model, "--json"]

    def resume(self, run, *more, expect=0):
        with small_runs.rating(run.path) if run.name == "evolution" else nullcontext():
            return self.run(*self.further(run), *more, expect=expect)

    def finishes(self, run):
        """Resume to the end, and return the summary."""
        summary = self.resume(run).lines[-1]
        steps = small_runs.length(run.name, _FURTHER.get(run.name, 3))[1]
        assert (summary["status"], summary["steps"]) == ("finished", steps)
        return summary

    @staticmethod
    def files(folder):
        """Even of a live run, whose files come and go."""
        files = {}
        for path in folder.rglob("*"):
            with suppress(OSError):
                files[path] = path.read_bytes()
        return files

    @staticmethod
    def put_back(folder, files):
        shutil.rmtree(folder)
        for path, data in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)

    @staticmethod
    def last_state(run):
        return read_checkpoint(list_checkpoints(run.checkpoints)[0]).state
