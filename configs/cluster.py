"""This process's place among several. It differs between them, so it is in no config file."""

import os
from typing import NamedTuple

from coachbox.configs.errors import ConfigError


class Membership(NamedTuple):
    """One of the processes, which meet at process 0's `HOST:PORT`."""

    process_id: int
    num_processes: int
    coordinator: str


def membership(num_processes: int) -> Membership:
    """Read it from the environment, which Slurm's `srun` half fills in."""
    given = os.environ.get("COACHBOX_PROCESS_ID") or os.environ.get("SLURM_PROCID") or ""
    if not given.isdecimal() or int(given) >= num_processes:
        raise ConfigError(
            f"num_processes is {num_processes}, so start each process with srun, or with its own "
            f"COACHBOX_PROCESS_ID from 0 to {num_processes - 1}."
        )
    tasks = os.environ.get("SLURM_STEP_NUM_TASKS") or os.environ.get("SLURM_NTASKS")
    if "COACHBOX_PROCESS_ID" not in os.environ and tasks not in (None, str(num_processes)):
        raise ConfigError(f"num_processes is {num_processes}, but Slurm runs {tasks} tasks.")
    coordinator = os.environ.get("COACHBOX_COORDINATOR", "")
    host, _, port = coordinator.rpartition(":")
    if not host or not port.isdecimal() or not 0 < int(port) < 2**16:
        raise ConfigError(
            f"num_processes is {num_processes}, so set COACHBOX_COORDINATOR to HOST:PORT, a free "
            "port on the machine of process 0."
        )
    return Membership(int(given), num_processes, coordinator)
