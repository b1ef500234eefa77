"""Choosing how a batch of host environments is run."""

from coachbox.configs.schemas.envs.base import EnvConfig
from coachbox.configs.schemas.envs.external import ExternalEnv
from coachbox.envs.adapters.external import require_installed
from coachbox.envs.adapters.failures import explained
from coachbox.envs.core.vector_env import VectorEnv
from coachbox.envs.vector.serial import SerialEnvs
from coachbox.envs.vector.worker_pool import WorkerPool


def create_vector_env(
    config: EnvConfig, num_envs: int, *, workers: int = 1, timeout: float = 600.0
) -> VectorEnv:
    """Make host environments to train on, in `workers` processes, or with 0 in this thread.

    A step that takes more than `timeout` seconds counts as hung.
    """
    if num_envs < 1 or workers < 0:
        raise ValueError(f"can't run {num_envs} environments in {workers} workers")
    if workers == 0:
        return create_share(config, range(num_envs))
    has_own_threads = isinstance(config, ExternalEnv) and config.library.make_vector
    count = 1 if has_own_threads else min(workers, num_envs)
    shares = [range(num_envs * i // count, num_envs * (i + 1) // count) for i in range(count)]
    return WorkerPool(config, shares, timeout)


def create_share(config: EnvConfig, share: range) -> VectorEnv:
    """Make the environments at these indices of a batch, in this thread."""
    if not (isinstance(config, ExternalEnv) and config.library.make_vector):
        return SerialEnvs(config, share)
    require_installed(config.library)
    with explained(config, "could not be made"):
        envs: VectorEnv = config.library.make_vector(config, len(share))
    return envs
