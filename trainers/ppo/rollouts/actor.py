"""One actor of the actor-learner loop: a thread that collects rollouts.

It is a daemon thread. Python would wait at exit for an executor's, even if its environment hung.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, Queue
from typing import Any

import jax

from coachbox.configs.schemas.ppo import PPOConfig
from coachbox.envs.core.vector_env import VectorEnv
from coachbox.envs.vector.worker_pool import WorkerPool
from coachbox.trainers.ppo.distributed.placement import on_device
from coachbox.trainers.ppo.rollouts.experience import Experience
from coachbox.trainers.ppo.rollouts.player import RolloutOrder, RolloutPlayer, in_worker
from coachbox.trainers.ppo.state import TrainState

LAG = 1
"""How many updates the actors' weights lag behind the learner's."""

_POLL_SECONDS = 0.05


class _Closed(BaseException):
    """Unwinds the thread."""


class RolloutActor:
    """Plays one rollout for each set of weights that it is sent, so timing changes no result.

    With a GPU it chooses the actions there, and its workers only step. On a CPU the workers choose
    for themselves: waiting for another process at every step can cost as much as the step.
    """

    def __init__(self, config: PPOConfig, env: VectorEnv, device: Any) -> None:
        self.env = env
        self.failure: BaseException | None = None
        self._config = config
        self._device = device
        self._delegates = config.act_in_workers
        if self._delegates is None:
            self._delegates = device.platform == "cpu" and not config.actor_device_ids
        self._orders: Queue[RolloutOrder | None] = Queue()
        self._rollouts: Queue[list[Experience]] = Queue()
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self, entropy: list[int]) -> None:
        """Start the thread. All its random numbers follow from `entropy`."""
        self._thread = threading.Thread(target=self._run, args=[entropy], name="actor", daemon=True)
        self._thread.start()

    def send(self, state: TrainState, *, trial: bool = False) -> None:
        """Order a rollout with this state's weights."""
        params, batch_stats = on_device((state.params, state.batch_stats), self._device)
        self._orders.put(RolloutOrder(params, batch_stats, trial))

    def receive(self) -> list[Experience] | None:
        """The parts of the next rollout, or None if it is not ready within a short wait."""
        with suppress(Empty):
            return self._rollouts.get(timeout=_POLL_SECONDS)
        return None

    def close(self) -> None:
        """End the thread and the environments, even if one hangs."""
        self._closed.set()
        self._orders.put(None)
        self.env.close()
        if self._thread:
            self._thread.join(timeout=5)

    def _run(self, entropy: list[int]) -> None:
        try:
            with jax.default_device(self._device):
                play = self._player(entropy)
                while order := self._orders.get():
                    self._rollouts.put(play(order))
        except BaseException as error:
            self.failure = error

    def _player(self, entropy: list[int]) -> Callable[[RolloutOrder], list[Experience]]:
        env, config = self.env, self._config
        if self._delegates and isinstance(env, WorkerPool):
            env.hire(lambda number: partial(in_worker, config, [*entropy, number]))
            return lambda order: env.delegate(jax.device_get(order))
        player = RolloutPlayer(config, [*entropy, 0], env, self._check)
        return lambda order: [player(order)]

    def _check(self) -> None:
        if self._closed.is_set():
            raise _Closed
