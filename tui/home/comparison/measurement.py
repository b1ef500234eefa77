"""Measuring runs in another process, so that the viewer loads no trainer and never waits."""

import json
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

from coachbox.runlog import RunDirectory
from coachbox.runlog.records.scoreboard import Scoreboard


class Measurement:
    """Starts the measuring process, and keeps its latest scoreboard.

    That process exits when its input closes, even after a `kill -9` of this one. A child of
    `multiprocessing` would go on spending.
    """

    process: subprocess.Popen[bytes]
    scoreboard: Scoreboard | None = None
    """If it has a `cost_preview`, nothing plays before `allow_spending`."""
    problem = ""
    """Why it could not go on."""
    running = False
    cancelled = False

    @property
    def is_live(self) -> bool:
        return self.running and not self.cancelled

    def start(self, runs: Sequence[RunDirectory], episodes: int | None) -> None:
        """Begin to measure runs of one folder on the same seeds."""
        self.process = subprocess.Popen(
            # -P keeps the working folder's modules from hiding installed ones.
            [sys.executable, "-P", "-m", "coachbox.trainers.evaluation.comparison.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.running = True
        self._send({"runs": [str(run.path.absolute()) for run in runs], "episodes": episodes})
        threading.Thread(target=self._listen, name="measurement", daemon=True).start()

    def allow_spending(self, agreed: bool) -> None:
        """Go on with all of the policies, or with those that cost nothing."""
        self._send(agreed)

    def cancel(self) -> None:
        self.cancelled = True
        if self.running:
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
                        self.scoreboard = Scoreboard.model_validate(message)
            process.wait()
        if (code := process.returncode) and not (self.cancelled or self.problem):
            self.problem = (
                f"The measuring process died with code {code}. `coachbox eval` says more."
            )
        self.running = False
