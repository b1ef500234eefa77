"""Starting and stopping llama.cpp's server for `--model local`."""

import http.client
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import closing
from pathlib import Path
from typing import ClassVar

from coachbox.configs.providers import is_gguf
from coachbox.configs.schemas.llm import LLMConfig

_LOOPBACK = "127.0.0.1"


def find_program() -> str | None:
    """The path of `llama-server`, if it is installed."""
    return shutil.which(os.environ.get("COACHBOX_LLAMA_SERVER") or "llama-server")


class LlamaServer:
    """A server on loopback that only this process can call, and that can't outlive it."""

    _running: ClassVar[dict[str, "LlamaServer"]] = {}
    _sharing = threading.Lock()

    @classmethod
    def share(cls, model: LLMConfig) -> "LlamaServer":
        """The server of this model, sized by its first user. Each user must `release` it."""
        with cls._sharing:
            server = cls._running.get(model.model_string)
            if server is None or server.exit_reason():
                server = cls._running[model.model_string] = cls(model)
            server._users += 1
            return server

    def __init__(self, model: LLMConfig) -> None:
        with socket.create_server((_LOOPBACK, 0)) as probe:
            self._port = probe.getsockname()[1]
        self.url = f"http://{_LOOPBACK}:{self._port}/v1"
        self.api_key = secrets.token_hex(16)
        self._users = 0
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._tether = subprocess.Popen(
            [sys.executable, "-I", Path(__file__).with_name("tether.py"), *self._command(model)],
            stdin=subprocess.PIPE,
            stdout=self._log,
            stderr=self._log,
            # Other users of the machine can reach loopback, and can read a command line.
            env={**os.environ, "LLAMA_API_KEY": self.api_key},
            start_new_session=True,  # Or Ctrl-C would end it under the calls in flight.
        )

    def is_ready(self) -> bool:
        """Whether it has loaded the model."""
        try:
            with closing(http.client.HTTPConnection(_LOOPBACK, self._port, timeout=1)) as asking:
                asking.request("GET", "/health")
                return asking.getresponse().status == 200
        except (OSError, http.client.HTTPException):
            return False

    def exit_reason(self) -> str | None:
        """Why it has exited, or None while it runs."""
        if self._tether.poll() is None:
            return None
        size = os.fstat(self._log.fileno()).st_size
        tail = os.pread(self._log.fileno(), 8000, max(0, size - 8000)).decode(errors="replace")
        errors = [line for line in tail.splitlines() if re.search("error|failed", line, re.I)]
        return " ".join(errors[0].split())[:300] if errors else "it was killed, or crashed"

    def release(self) -> None:
        """Stop the server if this was its last user."""
        with self._sharing:
            self._users -= 1
            if self._users:
                return
            for name in [name for name, server in self._running.items() if server is self]:
                del self._running[name]
            self._tether.communicate()
            self._log.close()

    def _command(self, model: LLMConfig) -> list[str]:
        source, slots = model.local_source or "", model.max_concurrency
        return [
            find_program() or "llama-server",
            *("--model" if is_gguf(source) else "--hf-repo", source),
            *("--host", _LOOPBACK, "--port", str(self._port)),
            *("--parallel", str(slots), "--ctx-size", str(slots * (model.context_size or 16384))),
            "--jinja",
        ]
