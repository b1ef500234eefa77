"""A process that holds a share of the environments: `python -m ... SOCKET_FD STACK_FD`."""

import faulthandler
import os
import signal
import socket
import sys
import time
import traceback
from contextlib import ExitStack, closing, suppress

from coachbox.configs.errors import ConfigError
from coachbox.configs.schemas.envs.base import EnvConfig
from coachbox.envs.core.spec import EnvSpec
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
    channel = Channel(socket.socket(fileno=link))
    with suppress(EOFError, ConnectionError), ExitStack() as cleanup:
        service = _Service(channel, cleanup)
        while True:
            method, *arguments = channel.receive()
            try:
                channel.send(getattr(service, method)(*arguments))
            except (ConfigError, EnvError, MemoryError) as error:
                # Pickling keeps an error's notes, but drops its traceback.
                error.add_note(f"In the worker:\n{traceback.format_exc()}")
                channel.send(error)


class _Service:
    """The methods that the parent process can call in a worker, `open` first."""

    def __init__(self, channel: Channel, cleanup: ExitStack) -> None:
        self._channel = channel
        self._cleanup = cleanup
        self._next_heartbeat = 0.0

    def open(self, path: list[str], config: EnvConfig, share: range) -> EnvSpec:
        sys.path[:] = path
        self._envs = self._cleanup.enter_context(closing(create_share(config, share)))
        self.reset, self.step = self._envs.reset, self._envs.step
        self.take_info, self.action_scores = self._envs.take_info, self._envs.action_scores
        return self._envs.spec

    def install_delegate(self, make: DelegateMaker, interval: float) -> None:
        self.delegate = make(self._envs, lambda: self._heartbeat(interval))

    def _heartbeat(self, interval: float) -> None:
        if (now := time.monotonic()) >= self._next_heartbeat:
            self._next_heartbeat = now + interval
            self._channel.send(STILL_WORKING)


if __name__ == "__main__":
    main()
