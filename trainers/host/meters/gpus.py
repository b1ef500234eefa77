"""NVIDIA's GPUs through NVML, any of whose queries may be unsupported or forbidden."""

from collections.abc import Callable, Iterator, Set
from typing import Any, NamedTuple

from coachbox.runlog.records.machine import Gpu

NO_DRIVER = "This machine has no NVIDIA driver."


class GpuSlot(NamedTuple):
    """A GPU, or a slice of one that MIG has split, as a place to compute."""

    number: int
    """Of the whole GPU, in the order of PCI addresses."""
    uuids: tuple[str, ...]
    """Its own, and the whole GPU's."""
    reading: Gpu
    processes: int
    has_room: bool
    """Whether its compute mode admits another process."""


class Gpus:
    """Every GPU that the driver shows this process. It opens no CUDA context on any."""

    def __init__(self) -> None:
        import pynvml

        self._nvml = pynvml
        self.note = ""
        """Why there are none."""
        self._started = False
        try:
            pynvml.nvmlInit()
            self._started = True
        except (pynvml.NVMLError_LibraryNotFound, pynvml.NVMLError_DriverNotLoaded):
            self.note = NO_DRIVER
        except pynvml.NVMLError as error:
            self.note = f"The NVIDIA driver does not answer: {error}. Try nvidia-smi there."

    def read(self, pids: Set[int]) -> tuple[Gpu, ...]:
        """`pids` are the run's processes. A GPU that MIG has split is followed by its slices."""
        return tuple(gpu for index in self._indices() for gpu in self._with_slices(index, pids))

    def cards(self) -> list[GpuSlot]:
        """Where CUDA could compute. It does not count a GPU that this process may not open."""
        nvml = self._nvml
        handles = (self._ask(nvml.nvmlDeviceGetHandleByIndex, index) for index in self._indices())
        return [
            card
            for number, handle in enumerate(one for one in handles if one is not None)
            for card in self._cards_of(number, handle)
        ]

    def close(self) -> None:
        if self._started:
            self._ask(self._nvml.nvmlShutdown)

    def _indices(self) -> range:
        return range(self._started and (self._ask(self._nvml.nvmlDeviceGetCount) or 0))

    def _with_slices(self, index: int, pids: Set[int]) -> Iterator[Gpu]:
        if (handle := self._ask(self._nvml.nvmlDeviceGetHandleByIndex, index)) is None:
            yield Gpu(label=str(index), name="does not answer")
            return
        slices = self._slices(handle)
        yield self._describe(str(index), handle, pids, mig=slices is not None)
        for place, part in (slices or {}).items():
            yield self._describe(f"{index}.{place}", part, pids, mig=True)

    def _cards_of(self, number: int, whole: Any) -> Iterator[GpuSlot]:
        nvml, ask = self._nvml, self._ask
        slices, mode = self._slices(whole), ask(nvml.nvmlDeviceGetComputeMode, whole)
        for handle in [whole] if slices is None else slices.values():
            users = ask(nvml.nvmlDeviceGetComputeRunningProcesses, handle) or ()
            taken = bool(users) and mode == nvml.NVML_COMPUTEMODE_EXCLUSIVE_PROCESS
            yield GpuSlot(
                number,
                tuple(ask(nvml.nvmlDeviceGetUUID, one) or "" for one in (handle, whole)),
                self._describe(str(number), handle, set(), mig=slices is not None),
                processes=len(users),
                has_room=not taken and mode != nvml.NVML_COMPUTEMODE_PROHIBITED,
            )

    def _slices(self, handle: Any) -> dict[int, Any] | None:
        """The handles of a GPU's slices by their places, or None unless MIG is on."""
        nvml, ask = self._nvml, self._ask
        mode, _ = ask(nvml.nvmlDeviceGetMigMode, handle) or (None, None)
        if mode != nvml.NVML_DEVICE_MIG_ENABLE:
            return None
        places = range(ask(nvml.nvmlDeviceGetMaxMigDeviceCount, handle) or 0)
        parts = {n: ask(nvml.nvmlDeviceGetMigDeviceHandleByIndex, handle, n) for n in places}
        return {place: part for place, part in parts.items() if part is not None}

    def _describe(self, label: str, handle: Any, pids: Set[int], *, mig: bool) -> Gpu:
        nvml, ask = self._nvml, self._ask
        rates = ask(nvml.nvmlDeviceGetUtilizationRates, handle)
        # The first version counts the driver's reserve as used, which nvidia-smi does not.
        memory = ask(nvml.nvmlDeviceGetMemoryInfo, handle, nvml.nvmlMemory_v2) or ask(
            nvml.nvmlDeviceGetMemoryInfo, handle
        )
        users = ask(nvml.nvmlDeviceGetComputeRunningProcesses, handle) or ()
        milliwatts = ask(nvml.nvmlDeviceGetPowerUsage, handle)
        return Gpu(
            label=label,
            name=ask(nvml.nvmlDeviceGetName, handle) or "",
            load=None if rates is None else min(1.0, rates.gpu / 100),
            memory_used=None if memory is None else memory.used,
            memory_total=None if memory is None else memory.total,
            run_memory=sum(user.usedGpuMemory or 0 for user in users if user.pid in pids) or None,
            celsius=ask(nvml.nvmlDeviceGetTemperature, handle, nvml.NVML_TEMPERATURE_GPU),
            watts=None if milliwatts is None else milliwatts / 1000,
            mig=mig,
        )

    def _ask(self, query: Callable[..., Any], *arguments: object) -> Any:
        try:
            return query(*arguments)
        except self._nvml.NVMLError:
            return None
