"""Checkpoint files: a zip of a JSON header and the trainer's state. Never a pickle."""

import io
import re
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

from pydantic import Field, JsonValue, ValidationError

from coachbox.runlog.atomic import write_atomically
from coachbox.runlog.directory import FORMAT_VERSION
from coachbox.runlog.errors import RunError
from coachbox.runlog.events import Record

_NAME = re.compile(r"step-(\d+)\.\w+")
_HEADER = "header.json"
_STATE = "state"


class DamagedCheckpointError(RunError):
    """The file is cut short, altered, or no checkpoint at all."""


class Header(Record):
    """What it takes to use a checkpoint apart from its run."""

    format_version: int = FORMAT_VERSION
    step: int
    config: dict[str, JsonValue]
    ledger_position: int = 0
    """How many of the ledger's entries the state already reflects."""
    timestamp: str | None = None
    metrics: dict[str, float] = Field(default_factory=dict)


class Checkpoint(NamedTuple):
    """A checkpoint whose checksums have been verified."""

    path: Path
    header: Header
    state: bytes


def checkpoint_path(folder: Path, step: int, suffix: str) -> Path:
    """Where a run keeps its checkpoint of a step."""
    return folder / f"step-{step:012}{suffix}"


def write_checkpoint(path: Path, header: Header, state: bytes) -> None:
    """Write a checkpoint, wholly or not at all."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as members:
        members.writestr(_HEADER, header.model_dump_json(indent=2))
        members.writestr(_STATE, state)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, archive.getvalue())


def read_checkpoint(path: Path) -> Checkpoint:
    """Read and verify a checkpoint."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise RunError(f"Can't read {path}: {error.strerror}.") from error
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as members:
            header = Header.model_validate_json(members.read(_HEADER))
            state = members.read(_STATE)
    except (
        zipfile.BadZipFile,
        zlib.error,
        ValidationError,
        LookupError,
        EOFError,
        OSError,
        RuntimeError,
        ValueError,
    ) as error:
        raise DamagedCheckpointError(f"{path} is damaged, or not a coachbox checkpoint.") from error
    if header.format_version > FORMAT_VERSION:
        raise RunError(f"{path} is from a later version. Upgrade coachbox to open it.")
    return Checkpoint(path, header, state)


def list_checkpoints(folder: Path) -> list[Path]:
    """A folder's checkpoints, latest first."""
    steps = {path: match for path in folder.glob("step-*") if (match := _NAME.fullmatch(path.name))}
    return sorted(steps, key=lambda path: int(steps[path][1]), reverse=True)


def last_whole_checkpoint(folder: Path) -> tuple[Checkpoint | None, list[Path]]:
    """The latest checkpoint that verifies, and the damaged ones that are later than it."""
    damaged: list[Path] = []
    for path in list_checkpoints(folder):
        try:
            return read_checkpoint(path), damaged
        except DamagedCheckpointError:
            damaged.append(path)
    if damaged:
        raise RunError(
            f"Every checkpoint in {folder} is damaged. Restore one from a copy, or move them "
            "away to train from the beginning."
        )
    return None, []
