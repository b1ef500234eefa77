"""NVIDIA's GPUs through NVML, any of whose queries may be unsupported or forbidden."""

from collections.abc import Callable, Iterator, Set
from typing import Any

from coachbox.runlog.machine import Gpu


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
            self.note = "This machine has no NVIDIA driver."
        except pynvml.NVMLError as error:
            self.note = f"The NVIDIA driver does not answer: {error}. Try nvidia-smi there."

    def read(self, pids: Set[int]) -> tuple[Gpu, ...]:
        """`pids` are the run's processes. A GPU that MIG has split is followed by its slices."""
        count = self._ask(self._nvml.nvmlDeviceGetCount) if self._started else 0
        return tuple(gpu for index in range(count or 0) for gpu in self._with_slices(index, pids))

    def close(self) -> None:
        if self._started:
            self._ask(self._nvml.nvmlShutdown)

    def _with_slices(self, index: int, pids: Set[int]) -> Iterator[Gpu]:
        nvml = self._nvml
        if (handle := self._ask(nvml.nvmlDeviceGetHandleByIndex, index)) is None:
            yield Gpu(label=str(index), name="does not answer")
            return
        mode, _ = self._ask(nvml.nvmlDeviceGetMigMode, handle) or (None, None)
        mig = mode == nvml.NVML_DEVICE_MIG_ENABLE
        yield self._describe(str(index), handle, pids, mig=mig)
        for place in range(mig and (self._ask(nvml.nvmlDeviceGetMaxMigDeviceCount, handle) or 0)):
            part = self._ask(nvml.nvmlDeviceGetMigDeviceHandleByIndex, handle, place)
            if part is not None:
                yield self._describe(f"{index}.{place}", part, pids, mig=True)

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
