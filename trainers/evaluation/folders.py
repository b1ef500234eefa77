"""The folders that `--record` and `--gif` write in."""

import tempfile
from pathlib import Path

from coachbox.configs import ConfigError


def make_folder(flag: str, folder: Path | None) -> None:
    """Make it and try it, so that no episode is played only to be lost."""
    try:
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ConfigError(
            f"{flag}: can't make the folder {folder}, or write in it: {error.strerror}."
        ) from error


def record_path(folder: Path, seed: int, number: int = 1) -> Path:
    """The file of the `number`th episode with this seed."""
    return folder / f"episode-{seed:06}{f'-{number}' if number > 1 else ''}.json"
