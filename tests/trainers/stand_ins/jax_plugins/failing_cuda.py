"""A plugin that fails where `$PLUGIN_FAILS` says, as CUDA's does: on `loading` or `starting`."""

import os

from jax._src import hardware_utils, xla_bridge


def start():
    raise RuntimeError("INTERNAL: cuDevicePrimaryCtxRetain: CUDA_ERROR_OUT_OF_MEMORY")


def initialize():
    if fails := os.environ.get("PLUGIN_FAILS"):
        hardware_utils.has_visible_nvidia_gpu = lambda: True
    if fails == "loading":
        raise RuntimeError("Unable to load cuDNN.") from OSError("libcudnn.so.9: no such file")
    if fails == "starting":
        xla_bridge.register_backend_factory("cuda", start, priority=500, fail_quietly=False)
