"""Publishing `machine.json`, from a thread of its own: a slow driver must hold nothing up."""

import socket
import threading
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from coachbox.runlog.records.machine import Machine, Reading, read_machine
from coachbox.runlog.stopwatch import Stopwatch
from coachbox.runlog.storage.atomic import write_atomically
from coachbox.trainers.errors import explain
from coachbox.trainers.host.context import RunContext

SAMPLE_SECONDS = 2.0
_FIRST_SECONDS = 0.5
_KEPT = 150
_RECENT_READINGS = round(60 / SAMPLE_SECONDS)


@contextmanager
def metered(context: RunContext, work: str) -> Iterator[None]:
    """Time this thread and sample the machine during the block, which by default is `work`."""
    meters = Meters(context)
    threading.Thread(target=meters.sample_until_closed, name="meters", daemon=True).start()
    with closing(meters), meters.stopwatch.running(work):
        yield


class Meters:
    """Publishes readings and timings. The timings add to those of the run's earlier hosts."""

    def __init__(self, context: RunContext) -> None:
        self.stopwatch = Stopwatch()
        self._context = context
        earlier = read_machine(context.run)
        self._earlier = earlier.seconds if earlier else {}
        self._peak_memory = earlier.peak_memory if earlier else 0
        self._reading: Reading | None = None
        self._gpu_note = ""
        self._history: dict[str, tuple[int | None, ...]] = {}
        self._recent_totals: deque[dict[str, float]] = deque([{}], maxlen=_RECENT_READINGS)
        self._closed = threading.Event()
        self._publishing = threading.Lock()

    def sample_until_closed(self) -> None:
        """Take readings until closed. A failure ends the readings, and never the run."""
        try:
            from coachbox.trainers.host.meters.gpus import driver, read_gpus
            from coachbox.trainers.host.meters.processes import ProcessTree

            tree, wait = ProcessTree(), _FIRST_SECONDS
            with driver() as self._gpu_note:
                while not self._closed.wait(wait):
                    reading = tree.read()
                    gpus = () if self._gpu_note else tuple(read_gpus(tree.pids))
                    self.record(reading.model_copy(update={"gpus": gpus}))
                    wait = SAMPLE_SECONDS
        except Exception as error:
            with self._publishing, suppress(OSError):
                if not self._closed.is_set():
                    self._context.log(f"The machine's meters stopped: {explain(error)}", "warning")

    def record(self, reading: Reading) -> None:
        """Publish a reading, unless the run may be another host's by now."""
        with self._publishing:
            if self._closed.is_set():
                return
            self._reading = reading
            self._peak_memory = max(self._peak_memory, reading.run_memory)
            before, self._history = self._history, {}
            for key, share in reading.shares().items():
                percent = None if share is None else round(100 * share)
                self._history[key] = (*before.get(key, ()), percent)[-_KEPT:]
            self._publish()

    def close(self) -> None:
        """Publish the time for the last time."""
        with self._publishing:
            self._closed.set()
            self._publish()

    def _publish(self) -> None:
        seconds = self.stopwatch.seconds()
        recent, total = Counter(seconds), Counter(seconds)
        recent.subtract(self._recent_totals[0])
        total.update(self._earlier)
        self._recent_totals.append(seconds)
        machine = Machine(
            host=socket.gethostname(),
            time=time.time(),
            reading=self._reading,
            history=self._history,
            interval=SAMPLE_SECONDS,
            peak_memory=self._peak_memory,
            gpu_note=self._gpu_note,
            seconds={work: round(spent, 3) for work, spent in total.items()},
            recent_seconds={work: round(spent, 3) for work, spent in recent.items() if spent > 0},
        )
        with suppress(OSError):  # The host will hear of a full disk from its heartbeat.
            path = self._context.run.machine
            write_atomically(path, machine.model_dump_json().encode(), durable=False)
