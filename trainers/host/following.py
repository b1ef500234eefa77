"""The processes of a run other than its host."""

import signal
import threading
from collections.abc import Callable
from pkgutil import resolve_name

from coachbox.configs import PPOConfig, RunConfig
from coachbox.configs.cluster import membership


def is_follower(config: RunConfig) -> bool:
    """Whether another process hosts this config's run. Raises `ConfigError` if that is unclear."""
    if not isinstance(config, PPOConfig) or config.num_processes == 1:
        return False
    return membership(config.num_processes).process_id > 0


def follow(config: RunConfig, warn: Callable[[str], None]) -> int:
    """Train beside the host until it ends, and return the steps reached."""
    if threading.current_thread() is threading.main_thread():
        # Slurm signals every task at once, and the host needs this one until it has saved.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGUSR1, lambda *_: None)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda number, _: signal.signal(number, signal.SIG_DFL))
    steps: int = resolve_name("coachbox.trainers.ppo.distributed.cluster:follow")(config, warn)
    return steps
