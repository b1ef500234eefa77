"""This process's place in a run of several processes, read from environment variables."""

import os
from typing import NamedTuple

from coachbox.configs.errors import ConfigError
from coachbox.configs.schemas.base import RunConfig


class Membership(NamedTuple):
    """One process of a run. All of them connect to `coordinator`, process 0's `HOST:PORT`."""

    process_id: int
    num_processes: int
    coordinator: str


def membership(num_processes: int) -> Membership:
    """Read this process's membership. Slurm's `srun` gives the id, but not the coordinator."""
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


def is_follower(config: RunConfig) -> bool:
    """Whether another process hosts this config's run. Raises `ConfigError` if that is unclear."""
    processes = getattr(config, "num_processes", 1)
    return processes > 1 and membership(processes).process_id > 0
