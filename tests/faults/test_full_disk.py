"""A disk that fills up at one of a run's files, and stays full until room is made."""

import errno
import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from coachbox.runlog import Follower
from coachbox.runlog.reading.snapshot import read_snapshot, write_snapshot
from coachbox.runlog.records.ratings import standing_ratings
from coachbox.runlog.steering import commands
from coachbox.runlog.storage.ledger import read_ledger
from coachbox.runlog.storage.lock import HostLock

FULL = os.strerror(errno.ENOSPC)
UNDER_A_LIMIT = """
import resource
from coachbox.cli.main import main

resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))
main()
"""


class Cramped:
    """A file that takes half of a write, once the disk is full."""

    def __init__(self, file, is_full):
        self._file, self._is_full = file, is_full

    def write(self, data):
        if self._is_full(data):
            self._file.write(data[: len(data) // 2])
            raise OSError(errno.ENOSPC, FULL)
        return self._file.write(data)

    def __getattr__(self, name):
        return getattr(self._file, name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._file.close()


@contextmanager
def full_at(place, words=b""):
    """From the first write of these words to a file or folder of this name."""
    full, real_open = threading.Event(), Path.open

    def cramped_open(path, mode="r", *arguments, **options):
        def is_full(data):
            if place in path.parts and words in bytes(data):
                full.set()
            return full.is_set()

        file = real_open(path, mode, *arguments, **options)
        return Cramped(file, is_full) if "runs" in path.parts and mode[0] != "r" else file

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "open", cramped_open)
        yield


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "place", "words"),
    [
        ("ppo", "checkpoints", b""),
        ("textgrad", "ledger.jsonl", b"settled"),
        ("chain", "events.jsonl", b"metrics"),
        ("chain", "ledger.jsonl", b"reserved"),
        ("evolution", "ledger.jsonl", b'"kind":"answer"'),
        ("evolution", "checkpoints", b""),
    ],
)
def test_a_run_ends_with_one_message_and_goes_on_once_there_is_room(workspace, name, place, words):
    run = workspace.copy(name)
    checkpoints, calls = workspace.files(run.checkpoints), Follower(run).view.usage
    held = [one.id for _, one in commands.waiting_commands(run)]
    with full_at(place, words):
        done = workspace.resume(run, expect=3)
    assert done.error.startswith(f"Error: {run.path}/")
    assert done.error.endswith(f"{FULL}. Make room, and then resume.")
    assert done.lines[-1]["status"] == "failed"
    assert workspace.files(run.checkpoints) == checkpoints
    assert not list(run.path.rglob("*.unfinished"))

    summary = workspace.finishes(run)
    for journal in (run.events, run.ledger):
        assert all(map(json.loads, journal.read_bytes().splitlines()))
    entries = read_ledger(run.ledger)
    assert [entry.id for entry in entries if entry.id in held] == held
    if calls:
        unbilled = summary["llm_calls"] - calls.llm_calls - workspace.model.calls
        assert 0 <= unbilled <= summary.get("estimated_calls", 0)
    if name == "evolution":
        assert sum(one.item.purpose == "training" for one in standing_ratings(entries)) == 7


@pytest.mark.parametrize("place", ["runs", "events.jsonl"])
def test_a_run_that_cannot_even_be_taken_stays_as_it_was(workspace, place):
    run = workspace.copy("search")
    write_snapshot(run, read_snapshot(run))  # The stored one may be in an earlier layout.
    before = workspace.files(run.path)
    with full_at(place):
        assert workspace.resume(run, expect=1).error == f"Error: Can't write to {run.path}: {FULL}."
    assert workspace.files(run.path) == before


def test_a_new_run_is_not_half_made(workspace):
    with full_at("runs"):
        assert f"Can't make a run in runs: {FULL}" in workspace.start("search", expect=1).error
    assert not list(Path("runs").iterdir())


def test_a_command_that_does_not_fit_is_refused_and_leaves_no_part(workspace):
    run = workspace.copy("search")
    lock = HostLock.acquire(run)
    with full_at("commands"):
        error = workspace.run("stop", "search", expect=1).error
    lock.release()
    assert error == f"Error: Can't write to {run.commands}: {FULL}."
    assert not list(run.commands.iterdir())


@pytest.mark.slow
def test_a_real_limit_on_file_size_ends_a_process_without_a_traceback(workspace):
    run = workspace.copy("chain")
    limit = max(path.stat().st_size for path in (run.events, run.snapshot)) + 3000
    run.calls.unlink()
    cramped = [
        sys.executable,
        "-B",
        "-c",
        UNDER_A_LIMIT.format(limit=limit),
        *workspace.further(run),
    ]
    done = subprocess.run(cramped, capture_output=True, text=True)
    said = done.stderr
    assert done.returncode == 3, said
    assert said.count("\n") == 1
    assert said.endswith(f"{os.strerror(errno.EFBIG)}. Make room, and then resume.\n")
    workspace.finishes(run)
