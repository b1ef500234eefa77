"""Folders that this user may read, and not write."""

import ctypes
import os
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

_CAPABILITIES_VERSION_3 = 0x20080522
_OVERRIDE_PERMISSIONS = 1 << 1


@contextmanager
def bound_by_permissions():
    """Root may write anywhere, so this thread does without that right for a while."""
    if os.geteuid():
        yield
        return
    if sys.platform != "linux":
        pytest.skip("root ignores permissions")
    libc, header = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(_CAPABILITIES_VERSION_3, 0)
    sets = (ctypes.c_uint32 * 6)()
    assert libc.capget(header, sets) == 0
    fewer = (ctypes.c_uint32 * 6)(sets[0] & ~_OVERRIDE_PERMISSIONS, *sets[1:])
    assert libc.capset(header, fewer) == 0
    try:
        yield
    finally:
        libc.capset(header, sets)


@contextmanager
def read_only(folder):
    modes = {path: path.stat().st_mode for path in [folder, *folder.rglob("*")]}
    for path, mode in modes.items():
        path.chmod(mode & 0o555)
    try:
        with bound_by_permissions():
            with pytest.raises(PermissionError):
                (folder / "probe").touch()
            yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


@pytest.mark.parametrize("trainer", ["ppo", "textgrad", "evolution", "search", "chain", "distill"])
def test_no_run_is_started_or_resumed_and_nothing_is_spent(workspace, trainer):
    run = workspace.copy(trainer)
    if trainer == "distill":
        workspace.copy("ppo")
    with read_only(Path("runs")):
        started = workspace.start(trainer, name="new", expect=1).error
        resumed = workspace.run(*workspace.further(run), expect=1).error
    assert started.endswith("in runs: Permission denied. Choose another --runs-dir.")
    assert resumed == f"Error: Can't write to {run.path}: Permission denied."
    assert not workspace.model.requests


def test_a_run_can_still_be_read_scored_and_exported_elsewhere(workspace):
    workspace.copy("ppo")
    workspace.copy("evolution")
    with read_only(Path("runs")):
        assert [row["status"] for row in workspace.run("runs", "--json").lines] == [
            "finished",
            "stopped",
        ]
        assert workspace.run("attach", "ppo", "--json").lines[-1]["status"] == "finished"
        assert workspace.run("eval", "ppo", "--episodes", 1, "--json").lines[-1]["episodes"] == 1
        assert "Choose another --out" in workspace.run("export", "evolution", expect=1).error
        workspace.run("export", "evolution", "--out", "out")
        for command in (["set", "evolution", "budget_usd=5"], ["rm", "ppo", "--yes"]):
            assert "Permission denied" in workspace.run(*command, expect=1).error
    assert Path("out/ratings.jsonl").exists()


def test_checkpoints_that_cannot_be_written_end_the_run_and_are_named(workspace):
    run = workspace.copy("chain")
    with read_only(run.checkpoints):
        error = workspace.resume(run, expect=3).error
    assert error == f"Error: {run.checkpoints}/step-000000000003.team: Permission denied."
    calls = workspace.model.calls
    workspace.finishes(run)
    asked = [str(body) for body in workspace.model.requests]
    assert not set(asked[:calls]) & set(asked[calls:])
