"""Rules on the original environment, for one that is not written in JAX."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coachbox.configs import EnvConfig
from coachbox.envs import EnvSpec
from coachbox.envs.core.host_env import HostEnv
from coachbox.envs.vector.worker_pool import WorkerPool, suits_workers, usable_cores
from coachbox.trainers.evaluation.episodes import MAX_STEPS, LiveEpisode, open_env
from coachbox.trainers.policies.rules.evaluators import RuleEvaluator, Teams
from coachbox.trainers.policies.rules.table import RuleTable, now_and_before, sizes_of, stacked

_AT_ONCE = 32
_MOST_WORKERS = 16
_WORTH_WORKERS_SECONDS = 3
_STEP_TIMEOUT = 600

_Order = tuple[RuleTable, NDArray[Any], NDArray[Any]]


class HostRuleEvaluator(RuleEvaluator):
    """Plays here at first, and on every core once the work proves long. That changes no result."""

    batch = 16

    def __init__(self, env: EnvConfig, spec: EnvSpec, check: Callable[[], None]) -> None:
        super().__init__(env, spec, check)
        self._opened = ExitStack()
        self._player = self._opened.enter_context(closing(_Player(env, check)))
        self._pool: WorkerPool | None = None
        self._seconds = 0.0
        self._workers = min(len(usable_cores()), _MOST_WORKERS) if suits_workers(env) else 1

    def close(self) -> None:
        self._opened.close()

    def _play(self, teams: Teams, owners: NDArray[Any], seeds: NDArray[Any]) -> NDArray[Any]:
        order = stacked(teams, self.spec, sizes_of(teams)), owners, seeds
        if self._workers == 1 or self._seconds < _WORTH_WORKERS_SECONDS:
            began = time.monotonic()
            results = self._player.play(order)
            self._seconds += time.monotonic() - began
            return results
        return np.asarray(np.sum(self._started_pool().delegate(order), axis=0))

    def _started_pool(self) -> WorkerPool:
        if not self._pool or self._pool.closed:  # An interruption closes it.
            shares = [range(number, number + 1) for number in range(self._workers)]
            self._pool = WorkerPool(self.env, shares, _STEP_TIMEOUT, self.check)
            self._opened.callback(self._pool.close)
            maker = partial(_in_worker, self.env, self._workers)
            self._pool.install_delegate(lambda share: partial(maker, share.start))
        return self._pool


class _Player:
    """Plays episodes side by side, so that one call of a table chooses all their actions."""

    def __init__(self, env: EnvConfig, check: Callable[[], None]) -> None:
        self._config, self._check = env, check
        self._opened = ExitStack()
        self._envs: list[HostEnv] = []

    def close(self) -> None:
        self._opened.close()

    def play(self, order: _Order, number: int = 0, count: int = 1) -> NDArray[Any]:
        """Play one of `count` shares. The other episodes' returns and lengths are left 0."""
        tables, owners, seeds = order
        # A start's difficulty and a team's both decide the length, so both are spread evenly.
        shares = (owners + seeds - seeds[0]) % count
        waiting = np.flatnonzero(shares == number).tolist()
        while len(self._envs) < min(_AT_ONCE, len(waiting)):
            self._envs.append(self._opened.enter_context(open_env(self._config)))
        results, free = np.zeros((2, len(seeds))), list(self._envs)
        playing: dict[int, LiveEpisode] = {}
        while waiting or playing:
            while waiting and free:
                place = waiting.pop()
                playing[place] = LiveEpisode(free.pop(), self._config, int(seeds[place]), MAX_STEPS)
            self._until_one_ends(RuleTable(*(x[owners[[*playing]]] for x in tables)), playing)
            for place in [place for place, live in playing.items() if live.over]:
                live = playing.pop(place)
                results[:, place] = live.episode.total_return, len(live.episode.actions)
                free.append(live.env)
        return results

    def _until_one_ends(self, table: RuleTable, playing: dict[int, LiveEpisode]) -> None:
        lives, spec = [*playing.values()], self._envs[0].spec
        turns = [live.turn for live in lives]
        while not any(live.over for live in lives):
            self._check()
            for live, actions in zip(lives, table.act(*now_and_before(turns), spec), strict=True):
                live.step(actions)


def _in_worker(
    env: EnvConfig, count: int, number: int, _: object, heartbeat: Callable[[], None]
) -> Callable[[_Order], NDArray[Any]]:
    return partial(_Player(env, heartbeat).play, number=number, count=count)
