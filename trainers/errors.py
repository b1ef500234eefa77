"""The ways in which work can fail, and the exit code of each."""

import errno

from coachbox.configs import ConfigError
from coachbox.llm.errors import ModelError
from coachbox.runlog.errors import ExplainedError, RunError


class StartError(ExplainedError):
    """An environment, device or model could not start."""


class TrainingError(ExplainedError):
    """Training can't go on. The message says why, and what to try."""


class OutsideError(TrainingError):
    """Something outside the trainer failed, so its state is sound and is saved."""


FAILURES: dict[int, type[Exception]] = {1: ConfigError, 2: StartError, 3: TrainingError}
"""What a Python caller gets in place of each exit code."""


def exit_code_of(error: BaseException) -> int:
    """1 for what the user asked, 2 for what could not start, and 3 for all that came after."""
    if isinstance(error, ConfigError | RunError):
        return 1
    if isinstance(error, ModelError):
        return 3 if error.had_answered else 2
    return 2 if isinstance(error, StartError) else 3


def is_out_of_memory(error: BaseException) -> bool:
    """Whether Python or XLA could not get the memory that it asked for."""
    return isinstance(error, MemoryError) or "RESOURCE_EXHAUSTED" in str(error)


def is_out_of_room(error: BaseException) -> bool:
    """Whether a write met a full disk, a quota or a limit on the size of files."""
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def explain(error: BaseException) -> str:
    """An error in a line or two, without its traceback."""
    if isinstance(error, ExplainedError | ConfigError | ModelError):
        return str(error)
    if is_out_of_memory(error):
        return (
            "Out of memory. Use fewer local_num_envs or num_steps, more num_minibatches, or a "
            "device that is less busy."
        )
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line}"
