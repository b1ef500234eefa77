"""Running a comparison in a process of its own, for the TUI."""

import json
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

from coachbox.runlog import RunDirectory
from coachbox.runlog.records.scoreboard import Scoreboard


class MeasuringProcess:
    """Starts `worker`, and keeps its latest scoreboard.

    The worker exits when its input closes, even after a `kill -9` of this process. A child of
    `multiprocessing` would go on spending.
    """

    def __init__(self, runs: Sequence[RunDirectory], episodes: int | None) -> None:
        self.board: Scoreboard | None = None
        self.problem = ""
        self.over = self._cancelled = False
        self.process = subprocess.Popen(
            # -P keeps the working folder's modules from hiding installed ones.
            [sys.executable, "-P", "-m", "coachbox.trainers.evaluation.comparison.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._send({"runs": [str(run.path.absolute()) for run in runs], "episodes": episodes})
        threading.Thread(target=self._listen, name="measurement", daemon=True).start()

    def allow_spending(self, agreed: bool) -> None:
        self._send(agreed)

    def cancel(self) -> None:
        self._cancelled = True
        self.process.kill()

    def _send(self, value: object) -> None:
        assert self.process.stdin
        with suppress(OSError, ValueError):  # It has ended, which `_listen` will tell.
            self.process.stdin.write(json.dumps(value).encode() + b"\n")
            self.process.stdin.flush()

    def _listen(self) -> None:
        process = self.process
        assert process.stdout
        with suppress(BrokenPipeError), process:
            for line in process.stdout:
                with suppress(ValueError):  # A kill may cut the last line short.
                    message = json.loads(line)
                    if "problem" in message:
                        self.problem = message["problem"]
                    else:
                        self.board = Scoreboard.model_validate(message)
            process.wait()
        if (code := process.returncode) and not (self._cancelled or self.problem):
            self.problem = (
                f"The measuring process died with code {code}. `coachbox eval` says more."
            )
        self.over = True
