"""Setting JAX up for one process: its device, its share of memory and its compilation cache."""

import os
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from coachbox.trainers.errors import StartError


def cache_folder() -> Path:
    """Where coachbox keeps what it can make again."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "coachbox"


def start_jax(
    device: str, warn: Callable[[str], None] = warnings.warn, ids: Sequence[int] = ()
) -> str:
    """Make `device` JAX's default, and return its name. Call this before any array is made.

    `ids` are several devices of that kind, of which the first is the default. A CPU is split
    into as many as they need.
    """
    # JAX would take three quarters of a GPU that others may share.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    import jax

    if not jax.config.values["jax_compilation_cache_dir"]:
        _use_compilation_cache(warn)

    # Handing one step's tiny call to another thread takes longer than the call.
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    kind, _, index = device.partition(":")
    if kind == "cpu":
        jax.config.update("jax_platforms", "cpu")
    elif kind == "gpu" or not jax.config.values["jax_platforms"]:
        # JAX takes some memory on each GPU that it can see.
        visible = ",".join(map(str, sorted(set(ids)))) or index or "0"
        jax.config.update("jax_cuda_visible_devices", visible)
    if kind != "gpu" and max(ids, default=0):
        with suppress(RuntimeError):  # It has started already, perhaps with enough.
            jax.config.update("jax_num_cpu_devices", max(ids) + 1)

    try:
        chosen = jax.local_devices(backend=None if kind == "auto" else kind)[0]
    except RuntimeError as error:
        raise StartError(_why_no_gpu(f"gpu:{max(ids)}" if ids else device)) from error
    jax.config.update("jax_default_device", chosen)
    jax.config.update("jax_default_device", devices_by_id(ids)[0])

    if chosen.platform != "cpu":
        return str(chosen.device_kind)
    if kind == "auto" and not jax.config.values["jax_platforms"] and visible_gpus():
        warn(f"This machine has a GPU that JAX can't use, so the CPU works. {cuda_advice()}")
    return "CPU"


def devices_by_id(ids: Sequence[int]) -> list[Any]:
    """These of the devices that `start_jax` started, or without ids its default one."""
    import jax

    default = jax.config.values["jax_default_device"] or jax.local_devices()[0]
    local = {one.local_hardware_id: one for one in jax.local_devices(backend=default.platform)}
    for missing in (number for number in ids if number not in local):
        if default.platform != "cpu":
            raise StartError(_why_no_gpu(f"gpu:{missing}"))
        raise StartError(
            f"There is no CPU device {missing}, as JAX had started with {len(local)}. Start the "
            "run in a new process, or set JAX_NUM_CPU_DEVICES."
        )
    return [local[number] for number in ids] or [default]


def visible_gpus() -> int:
    """The NVIDIA GPUs that the driver reports and `CUDA_VISIBLE_DEVICES` leaves to this process."""
    import pynvml

    count = 0
    with suppress(pynvml.NVMLError):
        pynvml.nvmlInit()
        count = pynvml.nvmlDeviceGetCount()
        pynvml.nvmlShutdown()
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if listed is None:
        return count
    names = [name.strip() for name in listed.split(",")]
    return min(count, sum(name.isdecimal() or name.startswith(("GPU-", "MIG-")) for name in names))


def cuda_advice() -> str:
    """How to give JAX its GPU support, as a sentence."""
    from coachbox.envs.extras import install_advice  # Its package loads Gymnasium.

    return install_advice("cuda")


def _why_no_gpu(device: str) -> str:
    count = visible_gpus()
    if not count:
        cause = "no NVIDIA GPU is visible. Check nvidia-smi and CUDA_VISIBLE_DEVICES"
    elif int(device.partition(":")[2] or 0) >= count:
        cause = f"the visible GPUs are numbered 0 to {count - 1}. Choose one of them"
    else:
        cause = f"JAX can't use the GPU. {cuda_advice().removesuffix('.')}"
    return f"Device {device} is not available: {cause}, or use --device cpu."


def _use_compilation_cache(warn: Callable[[str], None]) -> None:
    import jax

    folder = cache_folder() / "jax"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        warn(f"Can't keep compiled code in {folder}: {error.strerror}. Set XDG_CACHE_HOME.")
        return
    jax.config.update("jax_compilation_cache_dir", str(folder))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
