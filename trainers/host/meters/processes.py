"""The CPU and the memory of this process with its descendants, and of the whole machine."""

import time
from contextlib import suppress

import psutil

from coachbox.runlog.records.machine import Reading

_SEARCH_SECONDS = 10.0
"""How often to look for child processes, which is slow on a server with thousands."""


class ProcessTree:
    """This process and its descendants. Each reading covers the time since the last."""

    def __init__(self) -> None:
        self._host = psutil.Process()
        self._members = [self._host]
        self._next_search = 0.0
        self._last = time.monotonic()
        self._last_wall = time.time()
        self._cpu_seconds = {self._host: _cpu_seconds(self._host)}
        psutil.cpu_percent()  # psutil measures from its last call on the same thread.

    @property
    def pids(self) -> set[int]:
        return {process.pid for process in self._members}

    def read(self) -> Reading:
        """Memory is resident memory, so pages that processes share count for each of them."""
        now = time.monotonic()
        if now >= self._next_search:
            self._next_search = now + _SEARCH_SECONDS
            self._members = [self._host, *self._host.children(recursive=True)]
        busy, memory, totals = 0.0, 0, {}
        for process in self._members:
            with suppress(psutil.Error), process.oneshot():
                total, resident = _cpu_seconds(process), process.memory_info().rss
                # What a newly found process did before the last reading is not of this one.
                before = 0 if process.create_time() >= self._last_wall else total
                busy += total - self._cpu_seconds.get(process, before)
                memory += resident
                totals[process] = total
        elapsed = max(now - self._last, 1e-3)
        self._cpu_seconds, self._last, self._last_wall = totals, now, time.time()
        machine, cores = psutil.virtual_memory(), psutil.cpu_count() or 1
        allowed = len(self._host.cpu_affinity()) if hasattr(self._host, "cpu_affinity") else cores
        return Reading(
            processes=len(totals),
            run_cores=round(min(max(0.0, busy / elapsed), cores), 2),
            allowed_cores=allowed,
            machine_load=round(psutil.cpu_percent() / 100, 3),
            machine_cores=cores,
            run_memory=memory,
            memory_used=machine.total - machine.available,
            memory_total=machine.total,
        )


def _cpu_seconds(process: psutil.Process) -> float:
    times = process.cpu_times()
    return float(times.user + times.system)
