import os
import pickle
import zipfile

import pytest

from coachbox.runlog import RunError
from coachbox.runlog.storage.checkpoints import (
    DamagedCheckpointError,
    Header,
    checkpoint_path,
    last_whole_checkpoint,
    read_checkpoint,
    write_checkpoint,
)

STATE = bytes(range(256))


def write(folder, step, **header):
    path = checkpoint_path(folder, step, ".state")
    write_checkpoint(path, Header(step=step, config={"seed": 1}, **header), STATE)
    return path


def test_no_cut_and_no_changed_byte_yields_a_wrong_checkpoint(tmp_path):
    path = write(tmp_path, 5)
    whole, expected = path.read_bytes(), read_checkpoint(path)
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            try:
                found = read_checkpoint(path)
            except DamagedCheckpointError:
                continue
            assert found == expected


def test_the_last_whole_checkpoint_is_found_behind_a_damaged_one(tmp_path):
    assert last_whole_checkpoint(tmp_path) == (None, [])
    paths = [write(tmp_path, step) for step in (9, 10, 11)]
    paths[2].write_bytes(pickle.dumps({}))
    checkpoint, damaged = last_whole_checkpoint(tmp_path)
    assert (checkpoint.header.step, checkpoint.state, damaged) == (10, STATE, paths[2:])


def test_a_run_whose_checkpoints_are_all_damaged_does_not_silently_start_over(tmp_path):
    write(tmp_path, 1).write_bytes(b"")
    with pytest.raises(RunError, match="Every checkpoint"):
        last_whole_checkpoint(tmp_path)


def test_a_checkpoint_from_a_later_version_is_not_taken_for_damage(tmp_path):
    write(tmp_path, 1)
    write(tmp_path, 2, format_version=99)
    with pytest.raises(RunError, match="Upgrade"):
        last_whole_checkpoint(tmp_path)


def test_a_pipe_is_refused_without_waiting_for_it(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(DamagedCheckpointError, match="not a plain file"):
        read_checkpoint(tmp_path / "pipe")


def test_a_small_file_that_would_unpack_past_the_limit_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "small", "w", zipfile.ZIP_DEFLATED) as members:
        members.writestr("header.json", " " * 17_000_000)
    with pytest.raises(RunError, match="over 16 MB"):
        read_checkpoint(tmp_path / "small")
