"""Where a page is served, and how a person gets there."""

import errno
import os
import secrets
import shlex
import socket

from coachbox.runlog.storage.provenance import user_name
from coachbox.trainers.errors import StartError

LOOPBACK = "127.0.0.1"
USUAL_PORT = 7860


class Address:
    """A listening port on loopback, and a new secret for its link."""

    def __init__(self, port: int | None = None) -> None:
        """By default the usual port, or a free one if that is taken."""
        self.socket = _listen(port)
        self.port: int = self.socket.getsockname()[1]
        self.secret = secrets.token_hex(16)

    @property
    def link(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/{self.secret}/"

    @property
    def directions(self) -> str:
        machine = shlex.quote(f"{user_name()}@{socket.gethostname()}")
        return (
            "If your browser is on another computer, run this there first:\n"
            f"  ssh -N -L {self.port}:{LOOPBACK}:{self.port} {machine}\n"
            "Open this link. Whoever has it can rate:\n"
            f"  {self.link}"
        )


def check_private(server_name: str | None, share: bool | None = None) -> None:
    """Raise `ValueError` for Gradio's arguments that would open a page to other machines."""
    if share or server_name not in (None, LOOPBACK, "localhost"):
        raise ValueError(
            f"The rating page is served on {LOOPBACK} only, and never shared. Leave out "
            "server_name and share, and reach it with the `ssh -L` line that is printed."
        )


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        why = os.strerror(error.errno or errno.EINVAL)
        raise StartError(
            f"Can't serve on port {port}: {why}. Choose another, or none to get a free one."
        ) from None
