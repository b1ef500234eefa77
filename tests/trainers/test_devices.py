"""No GPU is needed: a stand-in for NVIDIA's management library reports the cards."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

pytestmark = pytest.mark.skipif(
    any(find_spec(f"jax_cuda{version}_plugin") for version in (12, 13)),
    reason="these describe a JAX without CUDA",
)

SCRIPT = """
import os, sys, pynvml
pynvml.nvmlInit = pynvml.nvmlShutdown = lambda: None
pynvml.nvmlDeviceGetCount = lambda: int(sys.argv[2])
from coachbox.trainers.devices import start_jax
from coachbox.trainers.errors import StartError
try:
    print("using", start_jax(sys.argv[1], print))
except StartError as error:
    print(error)
import jax
print("preallocate", os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"])
print("cuda", jax.config.values["jax_cuda_visible_devices"])
print("cache", jax.config.values["jax_compilation_cache_dir"])
"""


def start(device, cards, **variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("CUDA_", "JAX_", "XLA_"))}
    command = [sys.executable, "-c", SCRIPT, device, str(cards)]
    return subprocess.check_output(command, env=inherited | variables, text=True)


def test_a_gpu_that_jax_cannot_use_is_warned_of_and_none_is_taken_whole():
    said = start("auto", cards=2)
    assert "GPU that JAX can't use" in said
    assert "using CPU\npreallocate false\ncuda 0" in said


@pytest.mark.parametrize(
    ("device", "cards", "variables"),
    [("auto", 0, {}), ("cpu", 2, {}), ("auto", 2, {"CUDA_VISIBLE_DEVICES": ""})],
)
def test_there_is_no_warning_without_a_gpu_that_the_user_wants(device, cards, variables):
    assert start(device, cards, **variables).startswith("using CPU")


def test_a_gpu_is_counted_among_the_visible_ones():
    said = start("gpu:2", cards=8, CUDA_VISIBLE_DEVICES="4,5")
    assert "the visible GPUs are numbered 0 to 1" in said
    assert "cuda 2" in said


def test_compiled_code_is_kept_in_a_private_folder(tmp_path):
    folder = tmp_path / "coachbox" / "jax"
    assert f"cache {folder}\n" in start("cpu", cards=0, XDG_CACHE_HOME=str(tmp_path))
    assert folder.stat().st_mode & 0o777 == 0o700


def test_the_users_own_cache_is_left_in_force(tmp_path):
    said = start("cpu", cards=0, JAX_COMPILATION_CACHE_DIR=str(tmp_path))
    assert f"cache {tmp_path}\n" in said


def test_a_cache_that_cannot_be_made_is_only_warned_of(tmp_path):
    (tmp_path / "coachbox").touch()
    said = start("cpu", cards=0, XDG_CACHE_HOME=str(tmp_path))
    assert "Set XDG_CACHE_HOME.\nusing CPU" in said
    assert "cache None" in said
