"""A duel as a `.yrp` replay, which only ygoenv can write and only YGOPro can show."""

import ctypes
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import chdir, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from numpy.typing import NDArray

from coachbox.configs.schemas.envs.ygopro import YGOPro
from coachbox.envs.adapters.failures import explained
from coachbox.envs.adapters.ygopro.env import YGOProEnv
from coachbox.envs.errors import EnvError


def as_yrp(config: YGOPro, seed: int, actions: Sequence[NDArray[Any]]) -> bytes:
    """Play a whole duel again while ygoenv records it.

    ygoenv names its files by the clock, so duels that it records side by side can't be told apart.
    Meanwhile the process has another working folder, and no standard output.
    """
    with explained(config, "could not be recorded"), closing(YGOProEnv(config)) as env:
        env.pool.record()
        with TemporaryDirectory() as folder, chdir(folder), _silence():
            Path("replay").mkdir()
            env.reset(seed)
            for action in actions:
                env.step(action)
            if not env.ending():  # ygoenv completes a file only when its duel ends.
                raise EnvError(f"The duel with seed {seed} did not end when it was played again.")
            [file] = Path("replay").glob("*.yrp")
            return file.read_bytes()


@contextmanager
def _silence() -> Iterator[None]:
    """Discard standard output, C++'s too. ygoenv records only while it prints each move."""
    sys.stdout.flush()
    kept = os.dup(1)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 1)
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(kept, 1)
        os.close(kept)
