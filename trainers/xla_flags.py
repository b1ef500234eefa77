"""The options of JAX's compiler that make results right and repeatable."""

import os
from importlib.metadata import version


def set_xla_flags() -> None:
    """Add to `XLA_FLAGS`, which is read when JAX starts. What the user has set there stays."""
    # Otherwise kernels are chosen by timing them, so compiling is slow and no seed repeats.
    # `xla_gpu_deterministic_ops` would also run every scatter of an environment one by one.
    flags = {"xla_gpu_autotune_level": "0", "xla_gpu_enable_triton_gemm": "false"}
    if version("jaxlib").startswith(("0.10.", "0.11.")):  # XLA aborts on a flag it does not know.
        # Its library's sums over large arrays are sometimes wrong, as in JAX's issue 39103.
        flags["xla_cpu_experimental_ynn_fusion_type"] = "-reduce"
    given = os.environ.get("XLA_FLAGS", "")
    added = [f"--{name}={value}" for name, value in flags.items() if name not in given]
    os.environ["XLA_FLAGS"] = " ".join([given, *added]).strip()
