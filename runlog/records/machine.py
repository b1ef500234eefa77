"""What a host measures of its machine and of its own time, for viewers that may be elsewhere.

None of it is in the events, which must be the same however fast the machine was.
"""

from pydantic import Field, ValidationError

from coachbox.runlog.records.events import Record
from coachbox.runlog.storage.directory import RunDirectory


class Gpu(Record):
    """A GPU, or a MIG slice of one. What the driver would not tell is None. Sizes are in bytes."""

    label: str
    """Its number in `nvidia-smi`, and for a slice also that one's, as in `1.0`."""
    name: str = ""
    load: float | None = None
    """The share of the time in which anyone's kernel ran."""
    memory_used: int | None = None
    memory_total: int | None = None
    run_memory: int | None = None
    """Of `memory_used`, what this run's processes hold."""
    celsius: int | None = None
    watts: float | None = None
    mig: bool = False


class Reading(Record):
    """The machine at one moment. The run is the host with all of its descendants."""

    processes: int
    run_cores: float
    """How many cores the run has kept busy since the last reading."""
    allowed_cores: int
    machine_load: float
    """The share of all cores that anyone has kept busy."""
    machine_cores: int
    run_memory: int
    memory_used: int
    memory_total: int
    gpus: tuple[Gpu, ...] = ()

    def shares(self) -> dict[str, float | None]:
        """Each meter, from 0 to 1."""
        shares = {
            "run cpu": _share(self.run_cores, self.allowed_cores),
            "cpu": self.machine_load,
            "run memory": _share(self.run_memory, self.memory_total),
            "memory": _share(self.memory_used, self.memory_total),
        }
        for gpu in self.gpus:
            shares[f"gpu {gpu.label} load"] = gpu.load
            shares[f"gpu {gpu.label} memory"] = _share(gpu.memory_used, gpu.memory_total)
        return shares


class Machine(Record):
    """The contents of `machine.json`."""

    host: str
    time: float
    reading: Reading | None = None
    history: dict[str, tuple[int | None, ...]] = Field(default_factory=dict)
    """The latest of `Reading.shares` in percent, oldest first."""
    interval: float = 0.0
    """Seconds between readings."""
    peak_memory: int = 0
    gpu_note: str = ""
    """Why no GPU is listed."""
    seconds: dict[str, float] = Field(default_factory=dict)
    """What the training thread has spent its time on, over all of the run's hosts."""
    recent_seconds: dict[str, float] = Field(default_factory=dict)
    """The same, over about the last minute."""


def read_machine(run: RunDirectory) -> Machine | None:
    """What the run's host last published, if that can be read."""
    try:
        return Machine.model_validate_json(run.machine.read_bytes())
    except (OSError, ValidationError):
        return None


def _share(part: float | None, whole: float | None) -> float | None:
    return None if part is None or not whole else min(1.0, part / whole)
