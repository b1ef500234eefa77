"""Checkpoint files: a zip of a JSON header and the trainer's state. Never a pickle."""

import io
import json
import re
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import Field, JsonValue

from coachbox.runlog.errors import RunError
from coachbox.runlog.records.events import Record
from coachbox.runlog.storage.atomic import write_atomically
from coachbox.runlog.storage.directory import FORMAT_VERSION, RunDirectory, is_run

_NAME = re.compile(r"step-(\d{12,})\.\w+")
LEAGUE = "league"
"""The folder, among a run's checkpoints, of the earlier networks that it trains against."""
_HEADER = "header.json"
_STATE = "state"
_MOST_MEGABYTES = {_HEADER: 16, _STATE: 16_000}
_BEST_DEFLATE_RATIO = 1032
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError),
    *(LookupError, RuntimeError, TypeError, ValueError),
)


class DamagedCheckpointError(RunError):
    """The file is cut short, altered, or no checkpoint at all."""


class Header(Record):
    """What it takes to use a checkpoint apart from its run."""

    format_version: int = FORMAT_VERSION
    run_id: str | None = None
    """The id of the run that saved it. `write_checkpoint` fills it in."""
    step: int
    config: dict[str, JsonValue]
    ledger_position: int = 0
    """How many of the ledger's edits the state already reflects."""
    timestamp: str | None = None
    metrics: dict[str, float] = Field(default_factory=dict)
    spaces: dict[str, JsonValue] | None = None
    """What a network observes and does, so that it can be loaded without its environment."""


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
    header = header.model_copy(update={"run_id": _id_of_owner(path.parent)})
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as members:
        members.writestr(_HEADER, header.model_dump_json(indent=2))
        members.writestr(_STATE, state)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, archive.getvalue())


def read_checkpoint(path: Path) -> Checkpoint:
    """Read and verify a checkpoint."""
    try:
        if path.exists() and not path.is_file():  # Reading a pipe would wait for ever.
            raise DamagedCheckpointError(f"{path} is not a plain file.")
        data = path.read_bytes()
    except OSError as error:
        raise RunError(f"Can't read {path}: {error.strerror}.") from error
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as members:
            return Checkpoint(path, _read_header(members, path), _unpack(members, _STATE, path))
    except _DAMAGE as error:
        raise DamagedCheckpointError(f"{path} is damaged, or not a coachbox checkpoint.") from error


def read_copy(path: Path, source: object) -> Checkpoint:
    """Read a run's own copy of what it was started from."""
    try:
        return read_checkpoint(path)
    except DamagedCheckpointError:
        raise RunError(f"{path} is damaged. Delete it to read {source} again.") from None


def list_checkpoints(folder: Path) -> list[Path]:
    """A folder's checkpoints, latest first."""
    steps = {path: match for path in folder.glob("step-*") if (match := _NAME.fullmatch(path.name))}
    return sorted(steps, key=lambda path: int(steps[path][1]), reverse=True)


def last_whole_checkpoint(folder: Path) -> tuple[Checkpoint | None, list[Path]]:
    """The latest checkpoint that verifies, and the damaged ones that are later than it.

    Raises `RunError` if another run saved it, since skipping it would ignore what the user meant.
    """
    damaged: list[Path] = []
    for path in list_checkpoints(folder):
        try:
            checkpoint = read_checkpoint(path)
        except DamagedCheckpointError:
            damaged.append(path)
            continue
        if _id_of_owner(folder) not in (None, checkpoint.header.run_id):
            raise RunError(
                f"{path} was saved by another run, so move it out of that folder. To start a run "
                "from it, use init_from, or PPO's checkpoint."
            )
        return checkpoint, damaged
    if damaged:
        raise RunError(
            f"Every checkpoint in {folder} is damaged. Restore one from a copy, or move them "
            "away to train from the beginning."
        )
    return None, []


def drop_old_checkpoints(run: RunDirectory, keep: int) -> None:
    """Delete all but the latest `keep` checkpoints. Files that this run did not save stay."""
    own = [path for path in list_checkpoints(run.checkpoints) if _is_of(run, path)]
    for path in own[keep:]:
        path.unlink(missing_ok=True)


def _is_of(run: RunDirectory, path: Path) -> bool:
    if not path.is_file():
        return False
    with suppress(RunError, *_DAMAGE), zipfile.ZipFile(path) as members:
        return _read_header(members, path).run_id == run.manifest.id
    return False


def _id_of_owner(folder: Path) -> str | None:
    if folder.name != "checkpoints" or not is_run(folder.parent):
        return None
    return RunDirectory.open(folder.parent).manifest.id


def _unpack(members: zipfile.ZipFile, name: str, path: Path) -> bytes:
    member = members.getinfo(name)
    if member.file_size > member.compress_size * _BEST_DEFLATE_RATIO:
        raise zipfile.BadZipFile("a size that can't be true")
    if member.file_size > (most := _MOST_MEGABYTES[name]) * 10**6:
        raise RunError(f"The {name} in {path} unpacks to over {most:,} MB, which is the limit.")
    return members.read(name)


def _read_header(members: zipfile.ZipFile, path: Path) -> Header:
    stored = json.loads(_unpack(members, _HEADER, path))
    # Check the version before the fields, or a later format would look like damage.
    if stored["format_version"] > FORMAT_VERSION:
        raise RunError(f"{path} is from a later version. Upgrade coachbox to open it.")
    return Header.model_validate(stored)
