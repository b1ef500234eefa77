"""Where a run's files are, and how runs are made and found."""

import json
import os
import secrets
import shutil
import time
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import Field, JsonValue, ValidationError

from coachbox.runlog.errors import RunError
from coachbox.runlog.records.events import Record
from coachbox.runlog.storage.atomic import draft_of, sync_folder, write_atomically

FORMAT_VERSION = 1
OWN_LOOP = "own-loop"
"""The trainer's name in a run that a user's script drives through `open_run`."""
SWEEP = "sweep"
"""The trainer's name in a sweep, which is stored and hosted like a run whose steps are runs."""
_MANIFEST, _SWEEP_MANIFEST = "run.json", "sweep.json"


class NameTakenError(RunError):
    """Something of that name is in the runs folder already."""

    @classmethod
    def at(cls, path: Path) -> "NameTakenError":
        if is_run(path):
            return cls(
                f"{path} exists already. Choose another --run-name, or continue that run "
                "with --resume-if-exists."
            )
        kind = "a sweep" if is_sweep(path) else "no run"
        return cls(f"{path} exists already, and is {kind}. Choose another name.")


class Manifest(Record):
    """What never changes about a run."""

    format_version: int
    id: str
    """Its checkpoints carry this, and its copies share it."""
    trainer: str
    created: float
    provenance: dict[str, JsonValue]
    config: dict[str, JsonValue] = Field(default_factory=dict)
    """The config that it was started with."""


@dataclass(frozen=True)
class _Entry:
    """The path of a file or folder in a run, as an attribute. On the class, it is relative."""

    name: str

    def __get__(self, run: "RunDirectory | None", owner: type) -> Path:
        return run.path / self.name if run else Path(self.name)


@dataclass(frozen=True)
class RunDirectory:
    """One run on disk. Its name is its folder's, so it may be moved, renamed or copied."""

    path: Path
    manifest: Manifest

    config = _Entry("config.json")
    events = _Entry("events.jsonl")
    ledger = _Entry("ledger.jsonl")
    snapshot = _Entry("snapshot.json")
    machine = _Entry("machine.json")
    scene = _Entry("scene.json")
    team = _Entry("team.json")
    policies = _Entry("policies.json")
    drafts = _Entry("drafts")
    population = _Entry("population.json")
    feedback = _Entry("feedback.json")
    clips = _Entry("clips")
    imported_ratings = _Entry("imported_ratings.json")
    data = _Entry("data.json")
    calls = _Entry("calls.jsonl")
    commands = _Entry("commands")
    checkpoints = _Entry("checkpoints")
    media = _Entry("media")
    evidence = _Entry("evidence")
    tensorboard = _Entry("tensorboard")
    host_log = _Entry("host.log")
    lock = _Entry("host.lock")
    heartbeat = _Entry("heartbeat.json")
    queued = _Entry("queued")
    """While the run waits its turn, this names the sweep that will start it."""
    slurm_job = _Entry("slurm_job.json")
    notes = _Entry("notes.json")

    @classmethod
    def create(
        cls,
        runs_dir: Path,
        name: str,
        trainer: str,
        config: dict[str, Any],
        provenance: dict[str, JsonValue],
    ) -> "RunDirectory":
        """Make a run that only its owner can read. It appears whole or not at all."""
        path = runs_dir.absolute() / (name if trainer == SWEEP else checked_name(name))
        manifest = Manifest(
            format_version=FORMAT_VERSION,
            id=secrets.token_hex(8),
            trainer=trainer,
            created=time.time(),
            provenance=provenance,
            config=config,
        )
        draft = cls(draft_of(path), manifest)
        try:
            if os.path.lexists(path):
                raise FileExistsError
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.path.mkdir(mode=0o700)
            write_atomically(draft.manifest_file, manifest.model_dump_json(indent=2).encode())
            draft.write_config(config)
            draft.path.rename(path)  # Fails if another process has just made the same run.
            sync_folder(path.parent)
        except OSError as error:
            shutil.rmtree(draft.path, ignore_errors=True)
            if os.path.lexists(path):
                raise NameTakenError.at(path) from None
            raise RunError(
                f"Can't make a run in {runs_dir}: {error.strerror}. Choose another --runs-dir."
            ) from error
        return cls(path, manifest)

    @classmethod
    def open(cls, path: Path | str) -> "RunDirectory":
        """Open a run, or a sweep, in a format that this version understands."""
        path = Path(path)
        file = path / (_SWEEP_MANIFEST if is_sweep(path) else _MANIFEST)
        stored = _read_object(file)
        version = stored.get("format_version")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise RunError(
                f"{path} is in run format {version}, and this coachbox reads up to "
                f"{FORMAT_VERSION}. Upgrade coachbox to open it."
            )
        try:
            return cls(Path(os.path.abspath(path)), Manifest.model_validate(stored))  # noqa: PTH100
        except ValidationError:
            raise RunError(f"{file} does not describe a coachbox run.") from None

    def read_config(self) -> dict[str, Any]:
        """The resolved config now in force."""
        return _read_object(self.config)

    def write_config(self, config: dict[str, Any]) -> None:
        """Replace the resolved config."""
        write_atomically(self.config, (json.dumps(config, indent=2) + "\n").encode())

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def is_sweep(self) -> bool:
        return self.manifest.trainer == SWEEP

    @property
    def manifest_file(self) -> Path:
        return self.path / (_SWEEP_MANIFEST if self.is_sweep else _MANIFEST)


def runs_folder(chosen: Path | str | None = None) -> Path:
    """The chosen folder, else `COACHBOX_RUNS_DIR`, else `./runs`."""
    return Path(chosen or os.environ.get("COACHBOX_RUNS_DIR") or "runs").expanduser()


def users_path(setting: str | None, run: RunDirectory) -> Path | None:
    """Resolve a path setting. A relative one starts from the folder where the run was made."""
    if setting is None:
        return None
    return Path(str(run.manifest.provenance.get("folder", ""))) / Path(setting).expanduser()


def is_run(path: Path) -> bool:
    """Whether `path` is a run directory, readable or not."""
    try:
        return (path / _MANIFEST).is_file()
    except OSError as error:
        return isinstance(error, PermissionError)


def is_sweep(path: Path) -> bool:
    """Whether `path` is a sweep's own directory. Its runs lie beside it."""
    # A user's project may have a `sweep.json` too.
    return all(map(os.path.isfile, (path / _SWEEP_MANIFEST, path / RunDirectory.config))) and (
        not is_run(path)
    )


def list_runs(runs_dir: Path | str | None = None) -> list[Path]:
    """The run directories in a folder, by name."""
    runs_dir = runs_folder(runs_dir)
    if not runs_dir.is_dir():
        return []
    return sorted(p for p in runs_dir.iterdir() if not p.name.startswith(".") and is_run(p))


def find_run(name_or_path: Path | str, runs_dir: Path | str | None = None) -> RunDirectory:
    """The run with this name in `runs_dir`, or else at this path."""
    name_or_path, runs_dir = str(name_or_path), runs_folder(runs_dir)
    for path in (runs_dir / name_or_path, Path(name_or_path)):
        if is_run(path):
            return RunDirectory.open(path)
        if is_sweep(path):
            raise RunError(
                f"{name_or_path} is a sweep, and this takes one run. `coachbox runs` lists them."
            )
    close = get_close_matches(name_or_path, [path.name for path in list_runs(runs_dir)], n=1)
    hint = f"Did you mean {close[0]}?" if close else "`coachbox runs` lists them."
    raise RunError(f"There is no run {name_or_path!r} in {runs_dir}, or at that path. {hint}")


def checked_name(name: str) -> str:
    """A name that a run may have. Raises `RunError` for any other."""
    if not name or name[0] in ".-" or "/" in name or not name.isprintable() or len(name) > 200:
        raise RunError(
            f"{name!r} can't name a run. Use up to 200 printable characters, without a slash or "
            "a leading dot or dash; --runs-dir chooses the folder."
        )
    return name


def _read_object(path: Path) -> dict[str, Any]:
    try:
        stored = json.loads(path.read_bytes())
    except OSError as error:
        raise RunError(f"Can't read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError):
        stored = None
    if not isinstance(stored, dict):
        raise RunError(f"{path} is damaged. Restore it from a copy of the run.")
    return stored
