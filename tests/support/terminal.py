"""A command in a real pseudo-terminal."""

import os
import pty
import subprocess
import sys
import termios
import threading
from contextlib import suppress

# Makes the pseudo-terminal the command's own, as a login does, so that closing it is a hang-up.
# Tests started as a script's background job would otherwise pass on an ignored SIGINT.
LOGIN = (
    "import os, signal, sys; os.login_tty(0); signal.signal(signal.SIGINT, signal.SIG_DFL); "
    "os.execv(sys.argv[1], sys.argv[1:])"
)


class Terminal:
    def __init__(self, shell, *arguments, login=LOGIN):
        self.keyboard, line = pty.openpty()
        termios.tcsetwinsize(line, (24, 80))
        self.process = subprocess.Popen(
            [sys.executable, "-c", login, shell.program, *arguments],
            stdin=line,
            env={**os.environ, "TERM": "xterm-256color"},
        )
        shell.started.append(self.process)
        os.close(line)
        os.set_blocking(self.keyboard, False)
        self.output, self._closed = b"", threading.Event()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        while not self._closed.wait(0.01):
            with suppress(OSError):
                while data := os.read(self.keyboard, 65536):
                    self.output += data

    def freeze(self):
        self._closed.set()
        self._reader.join()

    def close(self):
        self.freeze()
        os.close(self.keyboard)
