"""Checkpoints that are damaged, or that someone has put into the wrong run."""

import shutil
import zipfile
from pathlib import Path

import pytest

from coachbox.runlog import RunDirectory
from coachbox.runlog.storage.checkpoints import (
    checkpoint_path,
    list_checkpoints,
    read_checkpoint,
    write_checkpoint,
)

NAMES = ["ppo", "textgrad", "evolution", "search", "chain", "distill"]


def cut(path):
    path.write_bytes(path.read_bytes()[:-40])


def write_torch_file(path):
    with zipfile.ZipFile(path, "w") as members:
        members.writestr("archive/data.pkl", b"weights")


def twin_of(run):
    """The run's last checkpoint, as another run of the same config would have saved it."""
    other = RunDirectory.create(Path("others"), "twin", run.manifest.trainer, {}, {})
    path, header, state = read_checkpoint(list_checkpoints(run.checkpoints)[0])
    write_checkpoint(other.checkpoints / path.name, header, state)
    return other.checkpoints / path.name


@pytest.mark.slow
@pytest.mark.parametrize(("name", "harm"), [("evolution", cut), ("chain", write_torch_file)])
def test_the_checkpoint_before_serves_and_the_bad_file_is_kept(workspace, name, harm, events_of):
    run = workspace.copy(name)
    last, before, *_ = list_checkpoints(run.checkpoints)
    step = read_checkpoint(before).header.step
    harm(last)
    harmed = last.read_bytes()
    workspace.finishes(run)
    assert events_of(run, "rewound")[-1].step == step
    assert last.with_name(f"{last.name}.damaged").read_bytes() == harmed


@pytest.mark.parametrize("name", NAMES)
def test_a_run_with_no_whole_checkpoint_is_refused_and_left_as_it_was(workspace, name):
    run = workspace.copy(name)
    for path in list_checkpoints(run.checkpoints):
        cut(path)
    before = workspace.files(run.path)
    assert "Every checkpoint in" in workspace.run(*workspace.further(run), expect=1).error
    assert workspace.files(run.path) == before


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("origin", ["the same trainer", "another trainer"])
def test_another_runs_checkpoint_never_passes_for_this_ones(workspace, name, origin):
    run = workspace.copy(name)
    other = run if origin == "the same trainer" else workspace.copy(NAMES[NAMES.index(name) - 1])
    foreign = twin_of(other)
    placed = shutil.copy(foreign, checkpoint_path(run.checkpoints, 10**6, foreign.suffix))
    before = workspace.files(run.path)
    for command in (workspace.further(run), ("eval", name)):
        assert f"{placed} was saved by another run" in workspace.run(*command, expect=1).error
    assert workspace.files(run.path) == before


def test_files_that_are_not_the_runs_own_are_never_dropped_as_old(workspace):
    run = workspace.copy("chain")
    foreign = shutil.copy(twin_of(run), checkpoint_path(run.checkpoints, 0, ".team"))
    write_torch_file(theirs := run.checkpoints / "step-500.pt")
    workspace.resume(run, "--set", "keep_checkpoints=2")
    own = [checkpoint_path(run.checkpoints, step, ".team") for step in (2, 3)]
    assert set(run.checkpoints.iterdir()) == {foreign, theirs, *own}


def test_a_damaged_copy_of_the_teacher_says_how_to_get_another(workspace):
    run = workspace.copy("distill")
    cut(copy := run.checkpoints / "teacher.flax_model")
    error = workspace.resume(run, expect=1).error
    assert error == f"Error: {copy} is damaged. Delete it to read /elsewhere/runs/ppo again."
