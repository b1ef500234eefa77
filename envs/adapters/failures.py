"""Turning a failure in somebody else's environment into one line with its cause and place."""

import re
import sysconfig
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

from coachbox.configs.code import described
from coachbox.configs.errors import ConfigError
from coachbox.configs.schemas.envs.base import EnvConfig
from coachbox.envs.errors import EnvError
from coachbox.envs.extras import install_advice

_PACKAGES = Path(__file__).parents[2]
_OURS = (f"{_PACKAGES}/envs/", f"{_PACKAGES}/configs/", "<")
_EXTRAS = {
    "ale_py": "atari",
    "cv2": "atari",
    "Box2D": "box2d",
    "mujoco": "mujoco",
    "pyspiel": "openspiel",
}
"""By module, the extra that installs it."""


class UnsupportedError(Exception):
    """An adapter can't handle an environment. The message continues after the environment's id."""


@contextmanager
def explained(config: EnvConfig, what: str = "failed") -> Iterator[None]:
    """Turn whatever an environment raises into an `EnvError` that names it and the line."""
    try:
        yield
    except (ConfigError, EnvError, MemoryError):
        raise
    except UnsupportedError as error:
        raise EnvError(f"{config.env_id} {error}") from error
    except (Exception, SystemExit) as error:
        for missing in (error, error.__cause__):
            if isinstance(missing, ModuleNotFoundError) and missing.name in _EXTRAS:
                advice = install_advice(_EXTRAS[missing.name])
                raise EnvError(f"{config.env_id} needs {missing.name}. {advice}") from error
        frames = [(f.filename, f.lineno or 0) for f in traceback.extract_tb(error.__traceback__)]
        cause = described(error)
        raise EnvError(f"{config.env_id} {what}{place(config, frames)}: {cause}.") from error


def place(config: EnvConfig, frames: Sequence[tuple[str, int]]) -> str:
    """` at FILE, line N` for the innermost of the user's frames, or else of a library's.

    Frames are pairs of file and line, outermost first.
    """
    frames = [frame for frame in frames if not frame[0].startswith(_OURS)]
    factory = (config.code or "").rpartition(":")[0]
    libraries = [frame for frame in frames if "-packages/" in frame[0]]
    own = [
        frame
        for frame in frames
        if frame[0] == factory
        or (frame not in libraries and not frame[0].startswith(sysconfig.get_path("stdlib")))
    ]
    found = own or libraries
    return f" at {found[-1][0]}, line {found[-1][1]}" if found else ""


def unknown_id(library: str, name: str, known: Iterable[str], advice: str = "") -> ConfigError:
    """The error for an id that a library lacks, with up to three near matches."""
    by_folded = {choice.lower(): choice for choice in known}
    stem = re.sub(r"[-_]v\d+$", "", name.lower())
    related = [choice for choice in by_folded if stem in choice]
    related.sort(key=lambda choice: (choice != name.lower(), len(choice)))
    matches = related[:3] or get_close_matches(name.lower(), by_folded, n=3, cutoff=0.7)
    if matches:
        advice = f"Did you mean {' or '.join(by_folded[match] for match in matches)}?"
    advice = advice or f"It has {', '.join(by_folded.values())}."
    return ConfigError(f"env_id: {library} has no environment {name}. {advice}")
