"""Single host environments in a worker process, so that one that crashes or hangs in an
evaluation ends a run just as it would in training: with its cause, and a checkpoint.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coachbox.configs.schemas.envs.base import EnvConfig
from coachbox.envs.adapters.failures import explained
from coachbox.envs.core.host_env import Ending, HostEnv, HostStep
from coachbox.envs.core.spec import Observations
from coachbox.envs.errors import EnvError
from coachbox.envs.registry import create_host_env, stand_in
from coachbox.envs.vector.worker_pool import WorkerPool
from coachbox.runlog.records.scene import Scene
from coachbox.runlog.records.tabletop import Tabletop


@contextmanager
def contained(config: EnvConfig, timeout: float, check: Callable[[], None]) -> Iterator[None]:
    """Within the block, this thread's `create_host_env(config)` makes environments in a worker.

    `check` is called while one is slow, and may raise to give up.
    """
    with closing(_Worker(config, timeout, check)) as worker:
        numbers = count()
        token = stand_in.set((config, lambda: _Remote(worker, next(numbers))))
        try:
            yield
        finally:
            stand_in.reset(token)


class _Worker:
    """A failure ends its process, and the next environment starts another."""

    def __init__(self, config: EnvConfig, timeout: float, check: Callable[[], None]) -> None:
        self._start = partial(WorkerPool, config, [range(1)], timeout, check)
        self._keeper = partial(_Keeper, config)
        self._pool: WorkerPool | None = None

    def pool(self) -> WorkerPool:
        if self._pool is None or self._pool.closed:
            self._pool = self._start()
            self._pool.hire(lambda _: self._keeper)
        return self._pool

    def close(self) -> None:
        if self._pool:
            self._pool.close()


class _Keeper:
    """In the worker: the environments by number."""

    def __init__(self, config: EnvConfig, *_: object) -> None:
        self._config = config
        self._envs: dict[int, HostEnv] = {}

    def __call__(self, order: tuple[int, str, tuple[Any, ...]]) -> Any:
        number, name, arguments = order
        with explained(self._config):
            if name == "open":
                env = self._envs[number] = create_host_env(self._config)
                return env.spec, env.backend, env.frames_per_second
            env = self._envs.pop(number) if name == "close" else self._envs[number]
            spec, result = env.spec, getattr(env, name)(*arguments)
            if name == "reset" or (name == "step" and not (result.terminated or result.truncated)):
                return result, (env.legal_actions(), env.seat(), env.present()), None
            # An environment may tell only at the end of an episode that it has a goal.
            return result, None, env.spec if env.spec is not spec else None


class _Remote(HostEnv):
    def __init__(self, worker: _Worker, number: int) -> None:
        self._pool, self._number = worker.pool(), number
        [(self.spec, self.backend, self.frames_per_second)] = self._pool.delegate(
            (number, "open", ())
        )
        self._now: tuple[Any, int, Any] = (None, 0, None)

    def reset(self, seed: int) -> Observations:
        return self._call("reset", seed)

    def step(self, actions: NDArray[Any]) -> HostStep:
        step: HostStep = self._call("step", actions)
        return step

    def legal_actions(self) -> NDArray[np.bool_] | None:
        legal: NDArray[np.bool_] | None = self._now[0]
        return legal

    def seat(self) -> int:
        return self._now[1]

    def present(self) -> NDArray[np.bool_] | None:
        present: NDArray[np.bool_] | None = self._now[2]
        return present

    def action_scores(self) -> NDArray[np.float64] | None:
        scores: NDArray[np.float64] | None = self._call("action_scores")
        return scores

    def scripted_actions(self) -> NDArray[Any] | None:
        actions: NDArray[Any] | None = self._call("scripted_actions")
        return actions

    def ending(self) -> Ending | None:
        ending: Ending | None = self._call("ending")
        return ending

    def tabletop(self, seat: int | None) -> Tabletop | None:
        table: Tabletop | None = self._call("tabletop", seat)
        return table

    def overview(self) -> dict[str, float]:
        return dict(self._call("overview"))

    def scene(self) -> Scene | None:
        scene: Scene | None = self._call("scene")
        return scene

    def render(self) -> NDArray[np.uint8] | None:
        picture: NDArray[np.uint8] | None = self._call("render")
        return picture

    def close(self) -> None:
        with suppress(EnvError):
            self._call("close")

    def _call(self, name: str, *arguments: object) -> Any:
        [(result, now, spec)] = self._pool.delegate((self._number, name, arguments))
        self._now, self.spec = now or self._now, spec or self.spec
        return result
