"""Host environments in worker processes, each of which holds a share."""

import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coachbox.configs.code import absolute_path
from coachbox.configs.schemas.envs.base import EnvConfig
from coachbox.envs.core.host_env import Departures
from coachbox.envs.core.spec import Sight
from coachbox.envs.core.vector_env import VectorEnv, VectorStep
from coachbox.envs.errors import EnvError
from coachbox.envs.vector.info_totals import InfoTotals
from coachbox.envs.vector.sights import leafwise
from coachbox.envs.vector.worker_process import IN_WORKER, WorkerProcess

_START_SECONDS = 60.0
"""The shortest timeout for a worker to import its libraries and make its environments."""
_CLOSE_SECONDS = 2.0

DelegateMaker = Callable[[VectorEnv, Callable[[], None]], Callable[[Any], Any]]
"""Makes a delegate from a worker's environments, and a heartbeat for it to call at each step."""


def usable_cores() -> list[int]:
    """The cores that this process may run on. A scheduler may allow fewer than the machine has."""
    can_pin = hasattr(os, "sched_getaffinity")
    return sorted(os.sched_getaffinity(0) if can_pin else range(os.cpu_count() or 1))


def suits_workers(config: EnvConfig) -> bool:
    """Whether a worker can make the environment. One in the main script would run that again."""
    script = getattr(sys.modules["__main__"], "__file__", None)
    return not (script and str(config.code).startswith(f"{absolute_path(script)}:"))


class WorkerPool(VectorEnv):
    """A batch split among workers. A step is one message to each, and any failure closes it."""

    def __init__(
        self,
        config: EnvConfig,
        shares: Sequence[range],
        timeout: float,
        check: Callable[[], None] = lambda: None,
    ) -> None:
        """`check` is called while a worker is slow to answer, and may raise to give up."""
        if IN_WORKER in os.environ:
            raise EnvError(
                f"{config.env_id} starts training when it is loaded. "
                'Put that part under `if __name__ == "__main__":`.'
            )
        self._env_id = config.env_id
        self._shares = shares
        self._timeout = timeout
        self._busy = threading.Lock()
        self._info = InfoTotals()
        self.closed = False
        self._workers = [WorkerProcess(config, check) for _ in shares]
        requests = [("open", sys.path, config, share) for share in shares]
        self.spec = self._exchange(requests, max(timeout, _START_SECONDS))[0]
        self.num_envs = shares[-1].stop

    def reset(self, seed: int) -> Sight:
        sights = self._exchange([("reset", seed)] * len(self._shares), self._timeout)
        sight: Sight = leafwise(np.concatenate, sights)
        return sight

    def step(self, actions: NDArray[Any]) -> VectorStep:
        actions = np.asarray(actions)
        requests = [("step", actions[share.start : share.stop]) for share in self._shares]
        steps: list[VectorStep] = self._exchange(requests, self._timeout)
        if len(steps) == 1:
            return steps[0]
        if any(step.reached for step in steps):
            steps = [step._replace(reached=step.reached or step.sight) for step in steps]
        departures, aborts = dict[int, Departures](), dict[int, str]()
        for share, step in zip(self._shares, steps, strict=True):
            departures |= {share[place]: gone for place, gone in (step.departures or {}).items()}
            aborts |= {share[place]: fault for place, fault in (step.aborts or {}).items()}
        steps = [step._replace(departures=None, aborts=None) for step in steps]
        joined: VectorStep = leafwise(np.concatenate, steps)
        return joined._replace(departures=departures, aborts=aborts)

    def action_scores(self, wanted: NDArray[np.bool_]) -> NDArray[np.float32]:
        requests = [("action_scores", wanted[share.start : share.stop]) for share in self._shares]
        return np.concatenate(self._exchange(requests, self._timeout))

    def take_info(self) -> dict[str, tuple[float, int]]:
        for totals in self._exchange([("take_info",)] * len(self._shares), self._timeout):
            for name, (amount, count) in totals.items():
                self._info.add_sum(name, amount, count)
        return self._info.take()

    def install_delegate(self, maker_for: Callable[[range], DelegateMaker]) -> None:
        """Install a delegate in each worker: a function that steps its environments on the spot.

        That saves a message for each step. `maker_for(share)` must be picklable.
        """
        interval = min(1.0, self._timeout / 10)
        requests = [("install_delegate", maker_for(share), interval) for share in self._shares]
        self._exchange(requests, max(self._timeout, _START_SECONDS))
        self._warmed_up = False

    def delegate(self, order: object) -> list[Any]:
        """Call each worker's delegate with `order`. The first call gets longer, to compile."""
        seconds = self._timeout if self._warmed_up else max(self._timeout, _START_SECONDS)
        self._warmed_up = True
        return self._exchange([("delegate", order)] * len(self._shares), seconds)

    def close(self) -> None:
        self.closed = True
        if not self._busy.acquire(blocking=False):
            for worker in self._workers:
                worker.kill()  # The thread that waits for them releases the rest.
            return
        try:
            self._end(_CLOSE_SECONDS)
        finally:
            self._busy.release()

    def _exchange(self, requests: Sequence[object], seconds: float) -> list[Any]:
        with self._busy:
            try:
                if not self.closed:
                    for worker, request in zip(self._workers, requests, strict=True):
                        worker.ask(request, seconds)
                    answers = [worker.answer() for worker in self._workers]
                    if not self.closed:
                        return answers
            except BaseException as error:
                closed_meanwhile, self.closed = self.closed, True
                if not (closed_meanwhile and isinstance(error, EnvError)):
                    self._end(_CLOSE_SECONDS / 4)
                    raise
            self._end(0)
            raise EnvError(f"{self._env_id} was closed.")

    def _end(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        for worker in self._workers:
            worker.ask_to_exit()
        for worker in self._workers:
            worker.wait(max(deadline - time.monotonic(), 0))
            worker.release()
