"""The processes of a run other than its host."""

import signal
import threading
from collections.abc import Callable

from coachbox.configs import RunConfig
from coachbox.configs.cluster import membership
from coachbox.trainers.registry import trainer_spec


def is_follower(config: RunConfig) -> bool:
    """Whether another process hosts this config's run. Raises `ConfigError` if that is unclear."""
    processes = getattr(config, "num_processes", 1)
    return processes > 1 and membership(processes).process_id > 0


def follow(config: RunConfig, warn: Callable[[str], None]) -> int:
    """Train beside the host until it ends, and return the steps reached."""
    if threading.current_thread() is threading.main_thread():
        # Slurm signals every task at once, and the host needs this one until it has saved.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGUSR1, lambda *_: None)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda number, _: signal.signal(number, signal.SIG_DFL))
    follow_host = trainer_spec(config).follow
    assert follow_host
    return follow_host(config, warn)
