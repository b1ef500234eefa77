"""NVIDIA's GPUs through NVML, any of whose queries may be unsupported or forbidden."""

from collections.abc import Callable, Iterator, Set
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import pynvml as nvml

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


@contextmanager
def driver() -> Iterator[str]:
    """Start NVML for the block, and yield why that failed, if it did. It opens no CUDA context."""
    trouble = ""
    with ExitStack() as started:
        try:
            nvml.nvmlInit()
            started.callback(_ask, nvml.nvmlShutdown)
        except (nvml.NVMLError_LibraryNotFound, nvml.NVMLError_DriverNotLoaded):
            trouble = NO_DRIVER
        except nvml.NVMLError as error:
            trouble = f"The NVIDIA driver does not answer: {error}. Try nvidia-smi there."
        yield trouble


def read_gpus(pids: Set[int]) -> Iterator[Gpu]:
    """Each GPU and then its MIG slices, within `driver`. `pids` are the run's processes."""
    for index, handle in enumerate(_handles()):
        if handle is None:
            yield Gpu(label=str(index), name="does not answer")
            continue
        slices = _slices(handle)
        yield _describe(str(index), handle, pids, mig=slices is not None)
        for place, part in (slices or {}).items():
            yield _describe(f"{index}.{place}", part, pids, mig=True)


def gpu_slots() -> list[GpuSlot]:
    """Where CUDA could compute. It does not count a GPU that this process may not open."""
    with driver() as trouble:
        handles = [] if trouble else [handle for handle in _handles() if handle is not None]
        return [slot for number, whole in enumerate(handles) for slot in _slots_of(number, whole)]


def _handles() -> list[Any]:
    count = _ask(nvml.nvmlDeviceGetCount) or 0
    return [_ask(nvml.nvmlDeviceGetHandleByIndex, index) for index in range(count)]


def _slots_of(number: int, whole: Any) -> Iterator[GpuSlot]:
    slices, mode = _slices(whole), _ask(nvml.nvmlDeviceGetComputeMode, whole)
    for handle in [whole] if slices is None else slices.values():
        users = _ask(nvml.nvmlDeviceGetComputeRunningProcesses, handle) or ()
        taken = bool(users) and mode == nvml.NVML_COMPUTEMODE_EXCLUSIVE_PROCESS
        yield GpuSlot(
            number,
            tuple(_ask(nvml.nvmlDeviceGetUUID, one) or "" for one in (handle, whole)),
            _describe(str(number), handle, set(), mig=slices is not None),
            processes=len(users),
            has_room=not taken and mode != nvml.NVML_COMPUTEMODE_PROHIBITED,
        )


def _slices(handle: Any) -> dict[int, Any] | None:
    """The handles of a GPU's slices by their places, or None unless MIG is on."""
    mode, _ = _ask(nvml.nvmlDeviceGetMigMode, handle) or (None, None)
    if mode != nvml.NVML_DEVICE_MIG_ENABLE:
        return None
    places = range(_ask(nvml.nvmlDeviceGetMaxMigDeviceCount, handle) or 0)
    parts = {n: _ask(nvml.nvmlDeviceGetMigDeviceHandleByIndex, handle, n) for n in places}
    return {place: part for place, part in parts.items() if part is not None}


def _describe(label: str, handle: Any, pids: Set[int], *, mig: bool) -> Gpu:
    rates = _ask(nvml.nvmlDeviceGetUtilizationRates, handle)
    # The first version counts the driver's reserve as used, which nvidia-smi does not.
    memory = _ask(nvml.nvmlDeviceGetMemoryInfo, handle, nvml.nvmlMemory_v2)
    memory = memory or _ask(nvml.nvmlDeviceGetMemoryInfo, handle)
    users = _ask(nvml.nvmlDeviceGetComputeRunningProcesses, handle) or ()
    milliwatts = _ask(nvml.nvmlDeviceGetPowerUsage, handle)
    return Gpu(
        label=label,
        name=_ask(nvml.nvmlDeviceGetName, handle) or "",
        load=None if rates is None else min(1.0, rates.gpu / 100),
        memory_used=None if memory is None else memory.used,
        memory_total=None if memory is None else memory.total,
        run_memory=sum(user.usedGpuMemory or 0 for user in users if user.pid in pids) or None,
        celsius=_ask(nvml.nvmlDeviceGetTemperature, handle, nvml.NVML_TEMPERATURE_GPU),
        watts=None if milliwatts is None else milliwatts / 1000,
        mig=mig,
    )


def _ask(query: Callable[..., Any], *arguments: object) -> Any:
    try:
        return query(*arguments)
    except nvml.NVMLError:
        return None
