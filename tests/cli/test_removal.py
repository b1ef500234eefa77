"""The disk use that `runs` shows, and `rm`."""

import os

import pytest

from coachbox.runlog import RunDirectory
from coachbox.runlog.storage.lock import Heartbeat, HostLock
from support.terminal import Terminal


def made(shell, name, folder="runs"):
    return RunDirectory.create(shell.folder / folder, name, "ppo", {}, {})


def left(shell):
    return sorted(path.name for path in (shell.folder / "runs").iterdir())


def test_what_a_link_leads_to_is_neither_counted_nor_removed(shell):
    big, _ = made(shell, "big"), made(shell, "small")
    (big.path / "weights").write_bytes(os.urandom(2_000_000))
    (shell.folder / "data").mkdir()
    (shell.folder / "data/mine").write_bytes(os.urandom(3_000_000))
    (big.path / "data").symlink_to(shell.folder / "data")
    assert 2_000_000 < shell.lines("runs")[0]["disk_bytes"] < 2_500_000
    assert " MB " in shell.run("runs").stdout.splitlines()[1]

    assert "Removed runs/big (2" in shell.run("rm", "big", "runs/big", "--yes").stdout
    assert left(shell) == ["small"]
    assert (shell.folder / "data/mine").exists()


def test_of_a_linked_run_only_the_link_goes(shell):
    made(shell, "here")
    far = made(shell, "far", "lab")
    (shell.folder / "runs/near").symlink_to(far.path)
    assert "only a link" in shell.run("rm", "runs/near/", "--yes").stdout
    assert left(shell) == ["here"]
    assert far.config.exists()


@pytest.mark.parametrize(
    ("keys", "remaining"), [(b"y\n", []), (b"\n", ["a", "b"]), (b"\x03", ["a", "b"])]
)
def test_it_asks_first_and_only_yes_removes(shell, until, keys, remaining):
    made(shell, "a"), made(shell, "b")
    asking = Terminal(shell, "rm", "a", "b")
    until(lambda: b"Delete these 2 runs" in asking.output)
    assert left(shell) == ["a", "b"]
    os.write(asking.keyboard, keys)
    assert asking.process.wait(timeout=60) == bool(remaining)
    assert left(shell) == remaining


def test_a_run_that_starts_while_it_asks_is_kept(shell, until):
    run = made(shell, "a")
    asking = Terminal(shell, "rm", "a")
    until(lambda: b"Delete this run" in asking.output)
    lock = HostLock.acquire(run)
    os.write(asking.keyboard, b"y\n")
    assert asking.process.wait(timeout=60) == 1
    lock.release()
    assert left(shell) == ["a"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ((), "Add --yes"),
        (("live", "--yes"), "live is live"),
        (("remote", "--yes"), "remote is live"),
        (("outer", "--yes"), "holds another run"),
        (("olde", "--yes"), "Did you mean old?"),
        (("runs", "--yes"), "There is no run"),
        (("", "--yes"), "An empty name"),
    ],
)
def test_one_refusal_removes_nothing(shell, arguments, said):
    made(shell, "old"), made(shell, "outer"), made(shell, "inner", "runs/outer/runs")
    lock, remote = HostLock.acquire(made(shell, "live")), made(shell, "remote")
    remote.lock.touch()
    beat = Heartbeat(host="another-node", pid=1, time=remote.manifest.created + 10)
    remote.heartbeat.write_text(beat.model_dump_json())
    assert said in shell.run("rm", "old", *arguments, expect=1).stderr
    lock.release()
    assert left(shell) == ["live", "old", "outer", "remote"]
