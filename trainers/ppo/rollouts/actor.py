"""One actor of the actor-learner loop, which collects rollouts on a thread or in its workers."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from functools import partial
from queue import Queue
from typing import Any, NamedTuple

import jax
import numpy as np

from coachbox.configs.schemas.ppo import PPOConfig
from coachbox.envs import VectorEnv, create_vector_env
from coachbox.envs.vector.worker_pool import WorkerPool, usable_cores
from coachbox.trainers.devices import start_jax
from coachbox.trainers.ppo.league.rival import Rival
from coachbox.trainers.ppo.networks.agent import Params
from coachbox.trainers.ppo.networks.cost import acts_on_a_cpu
from coachbox.trainers.ppo.networks.inputs import BatchStats
from coachbox.trainers.ppo.rollouts.experience import Experience
from coachbox.trainers.ppo.rollouts.on_host import rollout_on_host
from coachbox.trainers.ppo.state import TrainState, agent_for


class Rollout(NamedTuple):
    """What a process has played."""

    experience: Experience
    info: dict[str, tuple[float, int]]
    """The sum and the count of each number that the steps reported."""
    aborts: list[str]


PendingRollout = Future[list[Rollout]]
"""A rollout, in one part for each process that plays it."""


class _Order(NamedTuple):
    """The weights for one rollout."""

    params: Params
    batch_stats: BatchStats
    rival: Rival | None
    trial: bool
    """Play a single step and forget it. That compiles everything, and shows the shapes."""


class RolloutActor:
    """Plays one rollout for each set of weights that it is sent, so timing changes no result.

    The workers choose their own actions, since waiting for another process at every step can cost
    more than the step. Only a large network acts on the GPU, with workers that just step.
    """

    def __init__(self, config: PPOConfig, device: Any) -> None:
        self.env = create_vector_env(
            config.env,
            config.local_num_envs,
            workers=config.num_env_workers,
            timeout=config.env_timeout,
        )
        self._config = config
        self._device = device
        self._orders: Queue[tuple[_Order, PendingRollout] | None] = Queue()
        self._closed = False
        self._thread: threading.Thread | None = None

    def start(self, entropy: list[int]) -> None:
        """Start the thread. All its random numbers follow from `entropy`."""
        # Not an executor's thread, which Python would wait for at exit even if an environment hung.
        self._thread = threading.Thread(target=self._run, args=[entropy], name="actor", daemon=True)
        self._thread.start()

    def submit(self, state: TrainState, *, trial: bool = False) -> PendingRollout:
        """Order a rollout with this process's copy of the state's weights."""
        own = jax.tree.map(lambda leaf: leaf.addressable_data(0), (state.params, state.batch_stats))
        params, batch_stats = jax.device_put(own, self._device)
        rollout = PendingRollout()
        self._orders.put((_Order(params, batch_stats, jax.device_get(state.rival), trial), rollout))
        return rollout

    def close(self) -> None:
        """End the thread and the environments, even if one hangs."""
        self._closed = True
        self._orders.put(None)
        self.env.close()
        if self._thread:
            self._thread.join(timeout=5)

    def _run(self, entropy: list[int]) -> None:
        play = None
        for order, rollout in iter(self._orders.get, None):
            try:
                with jax.default_device(self._device):
                    play = play or self._create_player(entropy)
                    rollout.set_result(play(order))
            except BaseException as error:
                rollout.set_exception(error)
                return

    def _create_player(self, entropy: list[int]) -> Callable[[_Order], list[Rollout]]:
        env, config = self.env, self._config
        in_workers = config.act_in_workers
        if in_workers is None and not config.actor_device_ids:
            share = env.num_envs // max(1, config.num_env_workers)
            in_workers = acts_on_a_cpu(agent_for(config, env), share, self._device)
        if in_workers and isinstance(env, WorkerPool):
            env.install_delegate(
                lambda share: partial(_player_in_worker, config, entropy, share.start)
            )
            return lambda order: env.delegate(jax.device_get(order))
        play = _player(config, entropy, 0, env, self._check)
        return lambda order: [play(order)]

    def _check(self) -> None:
        if self._closed:
            raise CancelledError


def _player(
    config: PPOConfig, entropy: list[int], first: int, env: VectorEnv, check: Callable[[], None]
) -> Callable[[_Order], Rollout]:
    """A function that plays rollouts, and carries the episodes from each to the next."""
    unused: Any = None
    carried = TrainState(
        params={},
        batch_stats={},
        opt_state=unused,
        learning_rate=unused,
        updates=unused,
        key=np.random.SeedSequence(entropy).generate_state(2),  # type: ignore[arg-type]
        episodes=None,
        agent=agent_for(config, env),
        config=config,
    )

    def play(order: _Order) -> Rollout:
        nonlocal carried
        params, batch_stats, rival = jax.device_put((order.params, order.batch_stats, order.rival))
        state = carried.replace(params=params, batch_stats=batch_stats, rival=rival)
        aborts: list[str] = []
        if order.trial:
            one_step = config.model_copy(update={"num_steps": 1})
            _, experience = rollout_on_host(state.replace(config=one_step), env, check, first)
        else:
            carried, experience = rollout_on_host(state, env, check, first, aborts.append)
        return Rollout(experience, env.take_info(), aborts)

    return play


def _player_in_worker(
    config: PPOConfig, entropy: list[int], first: int, env: VectorEnv, check: Callable[[], None]
) -> Callable[[_Order], Rollout]:
    """A player in a worker process, on that worker's share of the cores."""
    cores = len(usable_cores())
    players = config.num_actors * config.num_env_workers
    os.environ.setdefault("PJRT_NPROC", str(max(1, cores // (players + 1))))
    start_jax("cpu", warn=lambda _: None)
    return _player(config, entropy, first, env, check)
