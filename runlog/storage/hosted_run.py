"""A run directory that its host finds again when it is renamed or moved."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from coachbox.runlog.storage.directory import RunDirectory


class HostedRun(RunDirectory):
    """A run whose `path` follows its open lock file. Read `path` anew each time."""

    _found: Path
    _descriptor: int
    _lock: os.stat_result

    def __init__(self, run: RunDirectory, descriptor: int) -> None:
        # The base class is frozen.
        own = {"_found": run.path, "_descriptor": descriptor, "_lock": os.fstat(descriptor)}
        vars(self).update(own, manifest=run.manifest)

    @property
    def path(self) -> Path:
        if not self._is_at(self._found):
            vars(self)["_found"] = next(filter(self._is_at, self._candidates()), self._found)
        return self._found

    def _is_at(self, folder: Path) -> bool:
        try:
            return os.path.samestat((folder / RunDirectory.lock).stat(), self._lock)
        except OSError:
            return False

    def _candidates(self) -> Iterator[Path]:
        """Where the run may be. Sibling folders come first, as the kernel misses an NFS rename."""
        import psutil

        with suppress(OSError):
            yield from self._found.parent.iterdir()
        with suppress(OSError, psutil.Error):
            files = psutil.Process().open_files()
            yield from (Path(file.path).parent for file in files if file.fd == self._descriptor)
