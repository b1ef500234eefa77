"""Compiling a loop's program, with XLA's options for speed."""

import os
from typing import Any

from jax.stages import Compiled, Lowered

from coachbox.configs.schemas.ppo import PPOConfig
from coachbox.trainers.devices import REPEATABLE, devices_by_id

_ON_A_CPU: dict[str, Any] = {
    "xla_cpu_prefer_vector_width": 512,  # XLA uses half of AVX-512's width unless it is told.
    "xla_backend_optimization_level": 1,  # Higher levels compile for longer, and run no faster.
}
_ON_A_GPU: dict[str, Any] = {
    "xla_gpu_command_buffer_scheduling_mode": "CONCURRENT",  # Small kernels then run side by side.
}


def compiled(lowered: Lowered, config: PPOConfig, *, repeatable: bool = False) -> Compiled:
    """The program for the config's learner devices. What `XLA_FLAGS` sets is left as it is."""
    on_a_gpu = _ON_A_GPU | REPEATABLE if repeatable else _ON_A_GPU
    platform = devices_by_id(config.learner_device_ids)[0].platform
    options = {"cpu": _ON_A_CPU, "gpu": on_a_gpu}.get(platform, {})
    flags = os.environ.get("XLA_FLAGS", "")
    return lowered.compile({key: x for key, x in options.items() if key not in flags})
