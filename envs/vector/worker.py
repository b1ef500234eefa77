"""A process that holds a share of the environments: `python -m ... SOCKET_FD STACK_FD`."""

import faulthandler
import os
import signal
import socket
import sys
import time
import traceback
from contextlib import closing, suppress

from coachbox.configs.errors import ConfigError
from coachbox.envs.core.vector_env import VectorEnv
from coachbox.envs.errors import EnvError
from coachbox.envs.vector.channel import Channel
from coachbox.envs.vector.create import create_share
from coachbox.envs.vector.worker_pool import DelegateMaker
from coachbox.envs.vector.worker_process import JOB_SIGNALS, STACK_SIGNAL, STILL_WORKING


def main() -> None:
    link, stacks = map(int, sys.argv[1:])
    for number in JOB_SIGNALS:
        # A handler, since what an environment starts would inherit `SIG_IGN`.
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, JOB_SIGNALS)
    faulthandler.enable(stacks)
    faulthandler.register(STACK_SIGNAL, stacks)
    os.set_inheritable(link, False)
    with suppress(EOFError, ConnectionError):
        _serve(Channel(socket.socket(fileno=link)))


class _Service:
    """The methods that the parent process can call in a worker."""

    def __init__(self, envs: VectorEnv, channel: Channel) -> None:
        self.reset, self.step = envs.reset, envs.step
        self._envs = envs
        self._channel = channel
        self._next_heartbeat = 0.0

    def hire(self, arguments: tuple[DelegateMaker, float]) -> None:
        make, self._interval = arguments
        self.delegate = make(self._envs, self._heartbeat)

    def _heartbeat(self) -> None:
        if (now := time.monotonic()) >= self._next_heartbeat:
            self._next_heartbeat = now + self._interval
            self._channel.send(STILL_WORKING)


def _serve(channel: Channel) -> None:
    sys.path[:], config, share = channel.receive()
    try:
        with closing(create_share(config, share)) as envs:
            channel.send(envs.spec)
            service = _Service(envs, channel)
            while True:
                method, argument = channel.receive()
                try:
                    channel.send(getattr(service, method)(argument))
                except (ConfigError, EnvError, MemoryError) as error:
                    channel.send(_with_traceback(error))  # Before closing, which may hang.
    except (ConfigError, EnvError) as error:
        channel.send(_with_traceback(error))


def _with_traceback(error: Exception) -> Exception:
    """Add an error's traceback as a note, since pickling keeps notes but drops tracebacks."""
    error.add_note("In the worker:\n" + "".join(traceback.format_exception(error)))
    return error


if __name__ == "__main__":
    main()
