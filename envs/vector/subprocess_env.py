"""Playing single environments in a worker process, for evaluations during training.

One that crashes or hangs then ends the run as it would in training: with a cause and a checkpoint.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from typing import Any

from numpy.typing import NDArray

from coachbox.configs.schemas.envs.base import EnvConfig
from coachbox.envs.adapters.failures import explained
from coachbox.envs.adapters.wrappers import forward_methods
from coachbox.envs.core.host_env import HostEnv
from coachbox.envs.errors import EnvError
from coachbox.envs.registry import create_host_env, stand_in
from coachbox.envs.vector.worker_pool import WorkerPool

_ASKED_AT_EVERY_STEP = ("legal_actions", "seat", "present")
"""Their answers arrive with each step, which saves a message for each."""


@contextmanager
def in_subprocess(config: EnvConfig, timeout: float, check: Callable[[], None]) -> Iterator[None]:
    """Within the block, this thread's `create_host_env(config)` makes environments in a worker.

    `check` is called while one is slow, and may raise to give up.
    """
    pool: WorkerPool | None = None
    numbers = count()

    def create() -> HostEnv:
        nonlocal pool
        if pool is None or pool.closed:  # A failure ends the worker.
            pool = WorkerPool(config, [range(1)], timeout, check)
            pool.install_delegate(lambda _: partial(_EnvServer, config))
        return _RemoteEnv(pool, next(numbers))

    token = stand_in.set((config, create))
    try:
        yield
    finally:
        stand_in.reset(token)
        if pool:
            pool.close()


class _EnvServer:
    """Runs in the worker, and calls the methods of its numbered environments on request."""

    def __init__(self, config: EnvConfig, *_: object) -> None:
        self._config = config
        self._envs: dict[int, HostEnv] = {}

    def __call__(self, request: tuple[int, str, tuple[Any, ...]]) -> Any:
        number, name, arguments = request
        with explained(self._config):
            if name == "open":
                env = self._envs[number] = create_host_env(self._config)
                return env.spec, env.backend, env.frames_per_second
            env = self._envs.pop(number) if name == "close" else self._envs[number]
            spec, result = env.spec, getattr(env, name)(*arguments)
            turn = {}
            if name == "reset" or (name == "step" and not (result.terminated or result.truncated)):
                turn = {query: getattr(env, query)() for query in _ASKED_AT_EVERY_STEP}
            # An environment may report only at the end of an episode that it has a goal.
            return result, turn, env.spec if env.spec is not spec else None


class _RemoteEnv(HostEnv):
    """An environment in the worker."""

    def __init__(self, pool: WorkerPool, number: int) -> None:
        self._pool, self._number = pool, number
        [(self.spec, self.backend, self.frames_per_second)] = pool.delegate((number, "open", ()))
        self._turn: dict[str, Any] = {}
        forward_methods(self, HostEnv, lambda name: partial(self._call, name))

    def reset(self, seed: int) -> Any:
        return self._call("reset", seed)

    def step(self, actions: NDArray[Any]) -> Any:
        return self._call("step", actions)

    def close(self) -> None:
        with suppress(EnvError):
            self._call("close")

    def _call(self, name: str, *arguments: object) -> Any:
        if name in self._turn:
            return self._turn[name]
        [(result, turn, spec)] = self._pool.delegate((self._number, name, arguments))
        self._turn |= turn
        self.spec = spec or self.spec
        return result
