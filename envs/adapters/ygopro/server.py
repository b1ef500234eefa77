"""A process that loads ygoenv's cards once, and forks for each duel: `python -m ... SOCKET_FD`.

ygoenv aborts its whole process on many cards, so no two duels may share one.
"""

import os
import resource
import signal
import socket
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from coachbox.envs.vector.channel import Channel


def main() -> None:
    control = socket.socket(fileno=int(sys.argv[1]))
    channel = Channel(control)
    ignored, files = channel.receive()
    for number in (*ignored, signal.SIGCHLD):
        signal.signal(number, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    import_module("ygoenv.ygopro").init_module(*files)
    channel.send("ready")
    while descriptors := socket.recv_fds(control, 1, 2)[1]:
        link, output = descriptors
        if not os.fork():
            control.close()
            os.dup2(output, 1)
            os.dup2(output, 2)
            with suppress(EOFError, ConnectionError):
                _serve_duel(Channel(socket.socket(fileno=link)))
            os._exit(0)
        os.close(link)
        os.close(output)


def _serve_duel(channel: Channel) -> None:
    """Answer each action with what follows it. An alarm ends a step that hangs."""
    options, seconds, folder = channel.receive()
    try:
        if folder:
            os.chdir(folder)
            Path("replay").mkdir()
        signal.alarm(seconds)
        pool: Any = import_module("ygoenv").make(**options)
        (seen, info), reward = pool.reset(), [0]
    except Exception as error:
        channel.send(error)
        return
    while True:
        signal.alarm(0)
        facts = (int(info[key][0]) for key in ("to_play", "num_options", "win_reason"))
        channel.send(({key: one[0] for key, one in seen.items()}, *facts, float(reward[0])))
        action = channel.receive()
        signal.alarm(seconds)
        seen, reward, _, _, info = pool.step(np.array([action], np.int32))


if __name__ == "__main__":
    main()
