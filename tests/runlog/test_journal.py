import subprocess
import sys
from pathlib import Path

import pytest

from coachbox.runlog.storage.journal import Journal, read_lines


@pytest.mark.parametrize("torn", [b"t", b"t" * 200_000], ids=["short", "long"])
@pytest.mark.parametrize("whole", [[], [b"one\n"]])
def test_a_torn_last_line_is_unseen_and_then_cut_off(whole, torn):
    path = Path("lines")
    path.write_bytes(b"".join(whole) + torn)
    assert list(read_lines(path)) == whole
    Journal(path, synced=True).append("next")
    assert list(read_lines(path)) == [*whole, b"next\n"]


@pytest.mark.slow
def test_a_line_that_does_not_fit_on_the_disk_leaves_no_trace():
    script = """
import pathlib, resource
from coachbox.runlog.storage.journal import Journal
journal = Journal(pathlib.Path("lines"), synced=False)
resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))
journal.append("one")
try:
    journal.append("far too long for the room that is left")
except OSError:
    journal.append("two")
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert Path("lines").read_text() == "one\ntwo\n"
