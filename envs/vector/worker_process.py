"""One worker process: starting it, calling it, explaining its failure, and ending it.

`multiprocessing` would import the user's main script again, and leave the worker's own children
running when the parent is killed.
"""

import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from coachbox.configs.schemas.envs.base import EnvConfig
from coachbox.envs.adapters.failures import place
from coachbox.envs.errors import EnvError
from coachbox.envs.vector.channel import Channel

JOB_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1)
STACK_SIGNAL = signal.SIGUSR2
IN_WORKER = "COACHBOX_ENV_WORKER"
STILL_WORKING = ...

# The guard kills the worker's group when its pipe closes, which happens however this process ends.
# It is a shell, since a thread in the worker can't run while an environment hangs in native code.
_GUARD = "trap '' INT TERM HUP; read line; kill -s KILL 0"
_TICK_SECONDS = 0.1
_SOCKET_BYTES = 4 << 20


class WorkerProcess:
    """A fresh interpreter, in one process group with its guard and everything that it starts."""

    def __init__(self, config: EnvConfig, check: Callable[[], None]) -> None:
        self._check = check
        self._config = config
        self._timeout = self._waited = 0.0
        self._killing = threading.RLock()
        self._stacks = tempfile.TemporaryFile()  # noqa: SIM115  It lives as long as the worker.
        self._link, theirs = socket.socketpair()
        self._link.settimeout(_TICK_SECONDS)
        with suppress(OSError):
            theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BYTES)
        self._channel = Channel(self._link, self._keep_waiting)
        watched, lifeline = os.pipe()
        self._lifeline = os.fdopen(lifeline, "wb")
        descriptors = theirs.fileno(), self._stacks.fileno()
        # Children inherit the mask, which covers them until they have their own handlers.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, JOB_SIGNALS)
        try:
            self._guard = subprocess.Popen(
                ["/bin/sh", "-c", _GUARD], stdin=watched, stdout=subprocess.DEVNULL, process_group=0
            )
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "coachbox.envs.vector.worker", *map(str, descriptors)],
                stdin=subprocess.DEVNULL,
                stdout=2,
                pass_fds=descriptors,
                process_group=self._guard.pid,
                env=_environment(),
            )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            os.close(watched)
            theirs.close()

    def ask(self, request: object, seconds: float) -> None:
        """Send a request, whose answer may take this many seconds."""
        self._timeout, self._waited = seconds, 0.0
        try:
            self._channel.send(request)
        except OSError:
            raise self._death() from None

    def answer(self) -> Any:
        """Wait for the answer. Raises what the worker raised, or why it did not answer."""
        try:
            while (answer := self._channel.receive()) is STILL_WORKING:
                self._waited = 0.0
        except (EOFError, OSError):
            raise self._death() from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def ask_to_exit(self) -> None:
        """Have the worker close its environments and exit."""
        with suppress(OSError):
            self._link.shutdown(socket.SHUT_RDWR)

    def wait(self, seconds: float) -> None:
        """Give the worker time to exit."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)

    def kill(self) -> None:
        """End the whole group. Any thread may call it, at any time."""
        with self._killing:
            if self._guard.returncode is None:  # Until it is reaped, the group's id is ours.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._guard.pid, signal.SIGKILL)
                self._process.kill()
                self._guard.wait()
            self.wait(5)

    def release(self) -> None:
        """Kill it and close our ends. No other thread may be waiting for an answer."""
        self.kill()
        for held in (self._link, self._lifeline, self._stacks):
            held.close()

    def _keep_waiting(self) -> None:
        if self._process.poll() is not None:  # A fork of it may hold the socket open.
            raise self._death()
        self._check()
        # Count ticks and not clock time, so that a suspended job is not taken for a hung one.
        self._waited += _TICK_SECONDS
        if self._waited >= self._timeout:
            self._process.send_signal(STACK_SIGNAL)
            time.sleep(2 * _TICK_SECONDS)
            raise self._error(
                "hung",
                f": no answer in {self._timeout:g} s. If it is only slow, raise env_timeout.",
            )

    def _death(self) -> EnvError:
        self.wait(2)
        code = self._process.returncode
        if code is None:
            return self._error("closed its connection to coachbox", ".")
        if code >= 0:
            return self._error(f"exited with code {code}", ".")
        name = next((known.name for known in signal.Signals if known == -code), f"signal {-code}")
        advice = " The system may have run out of memory." if name == "SIGKILL" else ""
        return self._error(f"was killed by {name}", f".{advice}")

    def _error(self, what: str, ending: str) -> EnvError:
        stacks = os.pread(self._stacks.fileno(), 1 << 20, 0).decode(errors="replace")
        # The main thread, which steps the environments, is listed last and innermost frame first.
        lines = re.findall(r'File "(.*)", line (\d+)', stacks.rpartition("most recent call")[2])
        frames = [(file, int(line)) for file, line in reversed(lines)]
        error = EnvError(f"{self._config.env_id} {what}{place(self._config, frames)}{ending}")
        if stacks:
            error.add_note(f"In the worker:\n{stacks}")
        return error


def _environment() -> dict[str, str]:
    # A pool of threads for each worker's small arrays would only fight the learner for cores.
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    return {
        **threads,
        **os.environ,
        "JAX_PLATFORMS": "cpu",
        "PYTHONUNBUFFERED": "1",
        IN_WORKER: "1",
    }
