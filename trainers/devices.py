"""Setting JAX up for one process: its device, its share of memory and its compilation cache."""

import logging
import os
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

from coachbox.configs.trust import cache_folder
from coachbox.trainers.errors import StartError
from coachbox.trainers.gpu_choice import driver_trouble, take_gpus, visible_gpus

REPEATABLE: dict[str, Any] = {"xla_gpu_deterministic_ops": True}
"""Compiler options under which a GPU's results repeat, as no kernel is chosen by timing it.

They are for networks. The scatters of an environment in JAX would become very slow.
"""
_JAX_ADVICE = " (you may need to uninstall", " (set JAX_PLATFORMS"
_plugin_failures: list[str] = []
"""Kept for the whole process, since JAX starts its plugins only once."""


def start_jax(
    device: str, warn: Callable[[str], None] = warnings.warn, ids: Sequence[int] = ()
) -> str:
    """Make `device` JAX's default, and return its name. Call this before any array is made.

    `auto` and `gpu` take the least used GPU, and `auto` takes the CPU if no GPU works. `ids` are
    several devices of that kind, of which the first is the default. A CPU is split into as many
    as they need.
    """
    # JAX would take three quarters of a GPU that others may share.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    _avoid_faulty_kernels()
    import jax

    if not jax.config.values["jax_compilation_cache_dir"]:
        _use_compilation_cache(warn)

    # Handing one step's tiny call to another thread takes longer than the call.
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    kind, _, index = device.partition(":")
    if kind == "cpu":
        jax.config.update("jax_platforms", "cpu")
    elif not _kept_to_cpu():
        _show_gpus(tuple(sorted(set(ids))) or ((int(index),) if index else ()))
    if kind != "gpu" and max(ids, default=0):
        with suppress(RuntimeError):  # It has started already, perhaps with enough.
            jax.config.update("jax_num_cpu_devices", max(ids) + 1)

    platforms = jax.config.values["jax_platforms"]
    started = start_backends()
    # Of several processes, one that fell back alone would not fit the others.
    may_fall_back = kind == "auto" and not platforms and not jax.distributed.is_initialized()
    chosen = jax.local_devices()[0] if started else None
    if kind == "cpu" or (may_fall_back and not started):
        chosen = jax.local_devices(backend="cpu")[0]
    if chosen is None or (kind == "gpu" and chosen.platform != "gpu"):
        raise StartError(_why_no_gpu(f"gpu:{max(ids)}" if ids else device))
    jax.config.update("jax_default_device", chosen)
    shown = jax.config.values["jax_cuda_visible_devices"]
    if not ids and shown.isdecimal() and chosen.platform == "gpu":
        ids = [int(shown)]  # JAX sees them all if it was started before this call.
    jax.config.update("jax_default_device", devices_by_id(ids)[0])

    if chosen.platform != "cpu":
        return str(chosen.device_kind)
    if kind == "auto" and not platforms and (cause := why_gpus_are_unused()):
        warn(f"This machine has a GPU that JAX can't use, so the CPU works. {cause}")
    return "CPU"


def start_backends() -> bool:
    """Have JAX start its plugins, noting why any fails. False if JAX gave up over one."""
    import jax

    def note(record: logging.LogRecord) -> bool:
        if record.exc_info and (error := record.exc_info[1]):
            _plugin_failures.append(_with_causes(error))
            return False
        # It says this of a plugin that is installed, too, if that has failed.
        return "is not installed" not in str(record.msg)

    logger = logging.getLogger("jax._src.xla_bridge")
    logger.addFilter(note)
    try:
        jax.devices()
    except (RuntimeError, AssertionError) as error:  # It asserts that some backend has started.
        _plugin_failures.append(_with_causes(error))
        return False
    finally:
        logger.removeFilter(note)
    return True


def devices_by_id(ids: Sequence[int]) -> list[Any]:
    """These of the devices that `start_jax` started, or without ids its default one."""
    import jax

    default = jax.config.values["jax_default_device"] or jax.local_devices()[0]
    local = {one.local_hardware_id: one for one in jax.local_devices(backend=default.platform)}
    for missing in (number for number in ids if number not in local):
        if default.platform != "cpu":
            raise StartError(_why_no_gpu(f"gpu:{missing}", has_others=True))
        raise StartError(
            f"There is no CPU device {missing}, as JAX had started with {len(local)}. Start the "
            "run in a new process, or set JAX_NUM_CPU_DEVICES."
        )
    return [local[number] for number in ids] or [default]


def why_gpus_are_unused() -> str | None:
    """Why JAX has started without a GPU, as sentences. None if there is no GPU to miss."""
    from coachbox.envs.extras import install_advice  # Its package loads Gymnasium.

    if not visible_gpus():
        return driver_trouble()
    if kept := _kept_to_cpu():
        return kept
    if _plugin_failures:
        return f"Its plugin failed to start: {_plugin_failures[0]}."
    if any(find_spec(f"jax_cuda{version}_plugin") for version in (12, 13)):
        return "Its CUDA plugin is installed, and finds no GPU. Check /dev/nvidia*."
    return install_advice("cuda")


def _avoid_faulty_kernels() -> None:
    """Keep XLA's sums and convolutions from the CPU library YNNPACK.

    Its sums over large arrays can be wrong (JAX's issue 39103), and its convolutions take up to
    three times as long as XLA's own.
    """
    flag, given = "--xla_cpu_experimental_ynn_fusion_type", os.environ.get("XLA_FLAGS", "")
    # XLA aborts on a flag that it does not know, so only tested versions get it.
    if flag not in given and version("jaxlib").startswith(("0.10.", "0.11.")):
        os.environ["XLA_FLAGS"] = f"{given} {flag}=-reduce,-individual_convolution".strip()


def _kept_to_cpu() -> str | None:
    """What has JAX use nothing but the CPU, if anything does, as a sentence."""
    import jax

    for variable in ("JAX_PLATFORMS", "JAX_PLATFORM_NAME"):
        if os.environ.get(variable) == "cpu":
            return f"Unset {variable}, which keeps JAX to the CPU."
    if jax.config.values["jax_platforms"] == "cpu":
        return "This process has started JAX on the CPU. Use a new process."
    return None


def _show_gpus(numbers: tuple[int, ...]) -> None:
    """Hide all other GPUs from JAX, which takes memory on each that it sees."""
    import jax

    if numbers or jax.config.values["jax_cuda_visible_devices"] == "all":
        taken = take_gpus(numbers, cache_folder() / "gpus")
        jax.config.update("jax_cuda_visible_devices", ",".join(map(str, taken)))


def _why_no_gpu(device: str, *, has_others: bool = False) -> str:
    count = len(visible_gpus())
    if 0 < count <= int(device.partition(":")[2] or 0):
        cause = f"the visible GPUs are numbered 0 to {count - 1}. Choose one of them."
    elif has_others:
        cause = "JAX has started in this process without it. Use a new process."
    elif unused := why_gpus_are_unused():
        cause = f"JAX can't use the GPU. {unused}"
    else:
        cause = "no NVIDIA GPU is visible. Check nvidia-smi and CUDA_VISIBLE_DEVICES."
        if _plugin_failures:
            cause += f" JAX says: {_plugin_failures[0]}."
    return f"Device {device} is not available: {cause} Or use --device cpu."


def _with_causes(error: BaseException) -> str:
    """An error and those behind it on one line, less JAX's advice to do without the plugin."""
    text = " ".join(str(error).split()) or type(error).__name__
    for advice in _JAX_ADVICE:
        text = text.partition(advice)[0]
    text = text.rstrip(".")
    return f"{text} ({_with_causes(error.__cause__)})" if error.__cause__ else text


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
