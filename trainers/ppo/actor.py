"""One actor of the actor-learner loop: a thread that plays its environments."""

import threading
from contextlib import suppress
from queue import Empty, Queue
from typing import Any

import jax

from coachbox.envs.vector_env import VectorEnv
from coachbox.trainers.ppo.experience import Experience
from coachbox.trainers.ppo.host_rollouts import rollout_on_host
from coachbox.trainers.ppo.placement import on_device
from coachbox.trainers.ppo.state import TrainState

LAG = 1
"""How many updates older than the learner's are the weights behind the rollout it learns from."""

_POLL_SECONDS = 0.05


class _Closed(BaseException):
    """Unwinds the thread."""


class Actor:
    """Plays one rollout for each set of weights that it is sent, so timing changes no result."""

    def __init__(self, env: VectorEnv, device: Any) -> None:
        self.env = env
        self.failure: BaseException | None = None
        self._device = device
        self._weights: Queue[tuple[Any, Any]] = Queue(maxsize=1 + LAG)
        self._rollouts: Queue[Experience] = Queue(maxsize=1 + LAG)
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self, state: TrainState, key: Any) -> None:
        """Begin with a trial step, which compiles, and which is the first thing to `receive`."""
        own = state.replace(opt_state=None, key=jax.device_put(key, self._device))
        self._thread = threading.Thread(target=self._run, args=[own], name="actor", daemon=True)
        self._thread.start()
        self.send(state)

    def send(self, state: TrainState) -> None:
        """Ask for a rollout with this state's weights."""
        self._weights.put_nowait(on_device((state.params, state.batch_stats), self._device))

    def receive(self) -> Experience | None:
        """The oldest rollout that was asked for, or None if it is not ready in a moment."""
        with suppress(Empty):
            return self._rollouts.get(timeout=_POLL_SECONDS)
        return None

    def close(self) -> None:
        """End the thread and the environments, even if one hangs."""
        self._closed.set()
        self.env.close()
        if self._thread:
            self._thread.join(timeout=5)

    def _run(self, state: TrainState) -> None:
        try:
            self._play(state.replace(config=state.config.model_copy(update={"num_steps": 1})))
            while True:
                state = self._play(state)
        except BaseException as error:
            self.failure = error

    def _play(self, state: TrainState) -> TrainState:
        params, batch_stats = self._next_weights()
        state, experience = rollout_on_host(
            state.replace(params=params, batch_stats=batch_stats), self.env, self._check
        )
        self._rollouts.put_nowait(experience)
        return state

    def _next_weights(self) -> tuple[Any, Any]:
        while True:
            self._check()
            with suppress(Empty):
                return self._weights.get(timeout=_POLL_SECONDS)

    def _check(self) -> None:
        if self._closed.is_set():
            raise _Closed
