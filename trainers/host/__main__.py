"""A detached host, or a detached queue of them, which `serving.start_process` starts."""

import faulthandler
import json
import os
import signal
import sys
from pathlib import Path
from typing import Any

from coachbox.configs.loading.loader import checked_config
from coachbox.runlog.storage.directory import RunDirectory
from coachbox.runlog.storage.lock import HostLock
from coachbox.trainers.host.controls import Controls
from coachbox.trainers.host.launch.serving import HOST_SIGNALS, serve
from coachbox.trainers.host.signals import stop_on_signals
from coachbox.trainers.sweeps.queue import Job, work_through


def main() -> int:
    faulthandler.enable()
    order = json.load(sys.stdin)
    controls = Controls()
    with stop_on_signals(controls):
        signal.pthread_sigmask(signal.SIG_UNBLOCK, HOST_SIGNALS)
        if "queue" in order:
            jobs = list(map(_job, order["queue"]))
            return work_through(jobs, order["at_once"], order["deadline"], controls)
        job = _job(order)
        return serve(job.lock, job.config, order["deadline"], controls=controls).exit_code


def _job(order: dict[str, Any]) -> Job:
    os.set_inheritable(order["lock"], False)
    lock = HostLock(RunDirectory.open(Path(order["run"])), order["lock"])
    return Job(lock, order["config"] and checked_config(order["config"], "the new config"))


if __name__ == "__main__":
    sys.exit(main())
