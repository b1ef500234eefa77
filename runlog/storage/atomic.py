"""Replacing a file so that a reader, or a crash, sees the old or the new and never a mixture.

This is `os.replace` with its syncs. The library for it, atomicwrites, is no longer maintained.
"""

import os
import secrets
from contextlib import suppress
from pathlib import Path

from coachbox.runlog.errors import naming

_UNFINISHED = ".unfinished"


def write_atomically(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Write `data` to `path`. With `durable` it is also on the disk when this returns."""
    draft = draft_of(path)
    try:
        with naming(path):
            with draft.open("xb") as file:
                file.write(data)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            draft.replace(path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise
    if durable:
        sync_folder(path.parent)


def draft_of(path: Path) -> Path:
    """A hidden, unused name beside `path`, under which to prepare it."""
    return path.with_name(f".{secrets.token_hex(8)}{_UNFINISHED}")


def remove_drafts(folder: Path) -> None:
    """Delete the files that a killed writer left half done."""
    for draft in folder.glob(f".*{_UNFINISHED}"):
        draft.unlink(missing_ok=True)


def sync_folder(folder: Path) -> None:
    """Put the folder's list of names on the disk."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems can't sync a folder.
            os.fsync(descriptor)
    finally:
        os.close(descriptor)
