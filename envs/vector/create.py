"""Choosing how a batch of host environments is run."""

from coachbox.configs.schemas.envs.base import EnvConfig
from coachbox.configs.schemas.envs.external import ExternalEnv
from coachbox.envs.adapters.external import require
from coachbox.envs.core.vector_env import VectorEnv
from coachbox.envs.vector.serial import SerialEnvs
from coachbox.envs.vector.worker_pool import WorkerPool


def create(config: EnvConfig, num_envs: int, workers: int, timeout: float) -> VectorEnv:
    """`num_envs` environments in up to `workers` processes, or with 0 in the caller's thread."""
    if num_envs < 1 or workers < 0:
        raise ValueError(f"can't run {num_envs} environments in {workers} workers")
    if workers == 0:
        return create_share(config, range(num_envs))
    count = 1 if _is_envpool(config) else min(workers, num_envs)  # envpool has its own threads.
    shares = [range(num_envs * i // count, num_envs * (i + 1) // count) for i in range(count)]
    return WorkerPool(config, shares, timeout)


def create_share(config: EnvConfig, share: range) -> VectorEnv:
    """The environments at these places of a batch, in the caller's thread."""
    if isinstance(config, ExternalEnv) and _is_envpool(config):
        require(config.library)
        from coachbox.envs.adapters.envpool.vector_env import EnvpoolEnvs

        return EnvpoolEnvs(config, len(share))
    return SerialEnvs(config, share)


def _is_envpool(config: EnvConfig) -> bool:
    return isinstance(config, ExternalEnv) and config.library in ("envpool", "ygoenv")
