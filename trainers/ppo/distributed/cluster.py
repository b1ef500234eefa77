"""Several processes in one run, through `jax.distributed`.

Process 0 is the run's host like any other. The rest keep no files and take no commands: they are
sent its config and state, and then make whichever updates it announces.
"""

import atexit
import json
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache

import jax
import numpy as np
from flax import serialization
from jax.experimental.multihost_utils import broadcast_one_to_all

from coachbox.configs import ConfigError, PPOConfig
from coachbox.configs.cluster import Membership, membership
from coachbox.configs.loading.loader import checked_config
from coachbox.trainers.errors import OutsideError, exit_code_of, is_out_of_memory
from coachbox.trainers.host import RunContext, Stopped
from coachbox.trainers.ppo.distributed import heartbeats
from coachbox.trainers.ppo.loops.startup import open_loop, start_devices
from coachbox.trainers.ppo.state import TrainState, random_state

_COLLECTIVES = re.compile("gloo|nccl", re.IGNORECASE)
_PEER_IS_GONE = re.compile(
    "(closed|reset) by (remote )?peer|remote process exited|broken pipe", re.IGNORECASE
)
_JAX_HEARTBEAT_SECONDS = 600
"""When JAX aborts all processes without saving. It is long, so that `heartbeats` acts first."""
_JAX_SHUTDOWN_SECONDS = 24 * 3600
"""How long the others wait to exit while process 0 scores. Their giving up would abort it."""
_NEW_RATE, _END, _WAIT = -2, -1, 0
_STOP_SECONDS = 15
"""Slurm kills a job 30 seconds after it has asked it to stop."""
_KEEP_ALIVE_SECONDS = 20
"""A process that waits in a collective gives up after some minutes, and a pause may last days."""


def join(member: Membership) -> None:
    """Wait for all the processes. Call this before `start_jax`."""
    jax.config.update("jax_enable_preemption_service", False)  # It would take SIGTERM from us.
    jax.distributed.initialize(
        member.coordinator,
        member.num_processes,
        member.process_id,
        cluster_detection_method="deactivate",
        coordinator_bind_address=member.coordinator,  # Or it would listen on every interface.
        heartbeat_timeout_seconds=_JAX_HEARTBEAT_SECONDS,
        shutdown_timeout_seconds=_JAX_SHUTDOWN_SECONDS,
    )
    heartbeats.start(member)


class Leader:
    """Sends process 0's orders to the other processes. With none, it does nothing."""

    def __init__(self, config: PPOConfig) -> None:
        self._alone = config.num_processes == 1
        self._broadcasting = threading.Lock()
        self._over = threading.Event()
        self._rate = config.learning_rate
        if not self._alone:
            with failing_alone():
                _share(json.dumps(config.to_dict()).encode())
            threading.Thread(target=self._keep_alive, name="cluster", daemon=True).start()

    def send(self, state: TrainState) -> None:
        """Send the state from which all start."""
        if not self._alone:
            with self.leading(1):
                _share(serialization.to_bytes(state.replace(episodes=None)))

    def share_rate(self, rate: float) -> None:
        """Tell the others the `learning_rate`, if a person has changed it."""
        if not self._alone and rate != self._rate:
            with self.leading(_NEW_RATE):
                _share(repr(rate).encode())
            self._rate = rate

    @contextmanager
    def leading(self, updates: int) -> Iterator[None]:
        """Have the others make as many updates as the block does."""
        if self._alone:
            yield
            return
        with self._broadcasting, failing_alone():
            try:
                _announce(updates)
                yield
            except BaseException:
                self._over.set()  # The others are in the middle of an update, and can't listen.
                raise

    def close(self) -> None:
        """Tell the others to exit."""
        with self._broadcasting, failing_alone():
            if not self._alone and not self._over.is_set():
                self._over.set()
                _announce(_END)

    def _keep_alive(self) -> None:
        # The next update will meet the same error, and report it.
        with suppress(jax.errors.JaxRuntimeError, ValueError, OutsideError):
            while not self._over.wait(_KEEP_ALIVE_SECONDS):
                with self._broadcasting:
                    if not self._over.is_set():
                        _announce(_WAIT)


def patient_check(context: RunContext) -> Callable[[], None]:
    """A `check` that delays a stop, so that the processes can finish their update together."""
    first_asked = cache(time.monotonic)

    def check() -> None:
        if context.stopping and time.monotonic() > first_asked() + _STOP_SECONDS:
            context.check()

    return check


def follow(own: PPOConfig, warn: Callable[[str], None]) -> int:
    """Be one of the other processes until process 0 ends, and return the steps reached."""
    join(membership(own.num_processes))
    with failing_alone():
        start_devices(own, warn)
        config = checked_config(json.loads(_share()), "process 0's config")
        assert isinstance(config, PPOConfig)
        if config.needs_trust != own.needs_trust:
            raise ConfigError("Process 0 runs other Python code. Give every process one command.")
        with closing(open_loop(config, check=lambda: None)) as loop:
            fresh, orders = random_state(config, loop.env), _orders()
            if next(orders, None) is None:
                return 0
            sent = serialization.from_bytes(fresh.replace(episodes=None), _share())
            state = loop.start(sent.replace(episodes=fresh.episodes), meanwhile=lambda: None)
            for order in orders:
                if order == _NEW_RATE:
                    config = config.model_copy(update={"learning_rate": float(_share())})
                else:
                    first = int(state.updates)
                    state, _ = loop.advance(state, range(first, first + order), config)
            return state.steps


def _orders() -> Iterator[int]:
    while (order := _announce(_WAIT)) != _END:
        if order != _WAIT:
            yield order


def _announce(number: int) -> int:
    """Broadcast process 0's number."""
    return heartbeats.while_all_live(lambda: int(broadcast_one_to_all(np.int32(number))))


def _share(data: bytes = b"") -> bytes:
    """Broadcast process 0's bytes."""
    padded = np.frombuffer(data.ljust(_announce(len(data))), np.uint8)
    shared = heartbeats.while_all_live(lambda: np.asarray(broadcast_one_to_all(padded), np.uint8))
    return shared.tobytes()


@contextmanager
def failing_alone() -> Iterator[None]:
    """After an error in the block, exit without waiting for the others, which are out of step."""
    try:
        yield
    except Stopped as stop:
        atexit.register(_exit_now, stop.exit_code)
        raise
    except Exception as cause:
        # JAX's own handler would wait minutes for the others, and then abort.
        if is_out_of_memory(cause) or not _COLLECTIVES.search(str(cause)):
            atexit.register(_exit_now, exit_code_of(cause))
            raise
        said = " ".join(str(cause).split())
        if _PEER_IS_GONE.search(said):
            error = OutsideError(f"{heartbeats.LOST} The error was: {said}")
        else:
            error = OutsideError(f"The processes of this run could not exchange data: {said}")
        atexit.register(_exit_now, exit_code_of(error))
        raise error from cause


def _exit_now(code: int) -> None:
    with suppress(OSError, ValueError):
        sys.stdout.flush()
    os._exit(code)
