"""No GPU is needed: `stand_ins` has NVIDIA's management library, and a plugin that fails."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

import pynvml
import pytest

from coachbox.cli.doctor import machine

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        any(find_spec(f"jax_cuda{version}_plugin") for version in (12, 13)),
        reason="these describe a JAX without CUDA",
    ),
]

STAND_INS = Path(__file__).with_name("stand_ins")
FREE, BUSY, FULL = {}, {"used": 20, "processes": 1}, {"used": 79.5}
CAUSES = {"loading": "cuDNN (libcudnn.so.9: no such file)", "starting": "CUDA_ERROR_OUT_OF_MEMORY"}

SCRIPT = """
import os, sys
from coachbox.trainers.devices import start_jax
from coachbox.trainers.errors import StartError
try:
    print("using", start_jax(sys.argv[1], print))
    import jax
    assert jax.numpy.ones(2).sum() == 2
except StartError as error:
    print(error)
import jax
print("preallocate", os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"])
print("cuda", jax.config.values["jax_cuda_visible_devices"])
print("cache", jax.config.values["jax_compilation_cache_dir"])
"""
CHOICE = """
import os, sys
from pathlib import Path
from coachbox.trainers.gpu_choice import take_gpus
[number] = take_gpus(tuple(map(int, sys.argv[1:])), Path("claims"))
print(number, os.environ.get("CUDA_VISIBLE_DEVICES"), os.environ["CUDA_DEVICE_ORDER"], flush=True)
sys.stdin.read()
"""


def machine_with(cards, **variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("CUDA_", "JAX_", "XLA_"))}
    return inherited | {"PYTHONPATH": str(STAND_INS), "GPUS": json.dumps(cards)} | variables


def start(device, cards, **variables):
    command, env = [sys.executable, "-c", SCRIPT, device], machine_with(cards, **variables)
    return subprocess.check_output(command, env=env, text=True, stderr=subprocess.STDOUT)


@pytest.fixture
def choosing():
    """Start a process that takes a GPU, prints which, and keeps it."""
    with ExitStack() as running:

        def choose(cards, *numbers, **variables):
            command, env = (
                [sys.executable, "-c", CHOICE, *numbers],
                machine_with(cards, **variables),
            )
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            return running.enter_context(subprocess.Popen(command, env=env, text=True, **pipes))

        yield choose


def test_a_gpu_without_a_plugin_is_warned_of_and_none_is_taken_whole():
    said = start("auto", [FULL, FREE, FREE])
    assert "GPU that JAX can't use" in said
    assert "install 'jax[cuda12]>=" in said
    assert "using CPU\npreallocate false\ncuda 1" in said


@pytest.mark.parametrize("stage", CAUSES)
def test_a_plugin_that_fails_is_named_with_its_cause(stage):
    fallen_back, refused = (start(one, [FREE], PLUGIN_FAILS=stage) for one in ("auto", "gpu"))
    assert "using CPU" in fallen_back
    assert refused.startswith("Device gpu is not available")
    for said in (fallen_back, refused):
        assert CAUSES[stage] in said
        assert "install" not in said
        assert "Traceback" not in said


def test_a_driver_that_does_not_answer_is_named():
    said = start("auto", pynvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH, PLUGIN_FAILS="starting")
    assert "version mismatch" in said
    assert "using CPU" in said


def test_a_variable_that_keeps_jax_to_the_cpu_is_named():
    assert "Unset JAX_PLATFORMS" in start("gpu", [FREE], JAX_PLATFORMS="cpu")


@pytest.mark.parametrize(
    ("variables", "cause"),
    [({"PLUGIN_FAILS": "starting"}, CAUSES["starting"]), ({"JAX_PLATFORMS": "cpu"}, "Unset JAX_")],
)
def test_doctor_tells_why_a_gpu_is_missed(monkeypatch, variables, cause):
    monkeypatch.setattr(os, "environ", machine_with([FREE], **variables))
    works, warning = machine.devices()
    assert (works.status, warning.status) == ("ok", "warning")
    assert cause in warning.advice


@pytest.mark.parametrize(
    ("device", "cards", "variables"),
    [
        ("auto", [], {"PLUGIN_FAILS": "loading"}),
        ("cpu", [FREE], {"PLUGIN_FAILS": "starting"}),
        ("auto", [FREE], {"CUDA_VISIBLE_DEVICES": "", "PLUGIN_FAILS": "starting"}),
    ],
)
def test_there_is_no_warning_without_a_gpu_that_the_user_wants(device, cards, variables):
    assert start(device, cards, **variables).startswith("using CPU")


def test_a_gpu_is_counted_among_the_visible_ones():
    said = start("gpu:2", [FREE] * 8, CUDA_VISIBLE_DEVICES="4,5")
    assert "the visible GPUs are numbered 0 to 1" in said
    assert "cuda 2" in said


@pytest.mark.parametrize(
    ("cards", "visible", "taken"),
    [
        ([FULL, BUSY, FREE, FREE], None, "2 None"),
        ([FULL, BUSY], None, "1 None"),
        ([{"load": 90}, {"used": 0.4}], None, "1 None"),
        ([{"total": 4}, FREE], None, "1 None"),
        ([{"processes": 1, "mode": 3}, BUSY], None, "1 None"),
        ([{"denied": True}, BUSY, FREE], None, "1 None"),
        ([FREE, FREE, BUSY, FULL], "3,2,0", "2 3,2,0"),
        ([FREE, BUSY, FULL], "2,1,-1,0", "1 2,1,-1,0"),
        ([FREE, FULL, FREE], "GPU-1abc,GPU-2", "1 GPU-1abc,GPU-2"),
        ([{"slices": [BUSY, FREE]}, {"slices": []}], None, "0 MIG-01"),
        ([{"slices": [FREE, BUSY, FREE]}], "MIG-01,MIG-02", "0 MIG-02"),
        ([{"slices": [BUSY]}, FREE], None, "0 GPU-1abc"),
    ],
)
def test_the_least_used_of_the_visible_gpus_is_taken(choosing, cards, visible, taken):
    variables = {"CUDA_VISIBLE_DEVICES": visible} if visible else {}
    assert choosing(cards, **variables).stdout.readline() == f"{taken} PCI_BUS_ID\n"


@pytest.mark.parametrize(("other", "taken"), [("H100", "1"), ("T4", "0")])
def test_numbers_by_speed_are_trusted_only_among_like_gpus(choosing, other, taken):
    run = choosing([FULL, {"name": other}], CUDA_DEVICE_ORDER="FASTEST_FIRST")
    assert run.stdout.readline() == f"{taken} None FASTEST_FIRST\n"


def test_runs_that_start_together_take_a_gpu_each_until_they_end(choosing):
    cards = [FREE] * 4
    assert choosing(cards, "1").stdout.readline()[0] == "1"
    runs = [choosing(cards) for _ in range(3)]
    by_gpu = {run.stdout.readline()[0]: run for run in runs}
    assert sorted(by_gpu) == ["0", "2", "3"]
    by_gpu["2"].kill()
    by_gpu["2"].wait()
    assert choosing(cards).stdout.readline()[0] == "2"


def test_compiled_code_is_kept_in_a_private_folder(tmp_path):
    folder = tmp_path / "coachbox" / "jax"
    assert f"cache {folder}\n" in start("cpu", cards=[], XDG_CACHE_HOME=str(tmp_path))
    assert folder.stat().st_mode & 0o777 == 0o700


def test_the_users_own_cache_is_left_in_force(tmp_path):
    said = start("cpu", cards=[], JAX_COMPILATION_CACHE_DIR=str(tmp_path))
    assert f"cache {tmp_path}\n" in said


def test_a_cache_that_cannot_be_made_is_only_warned_of(tmp_path):
    (tmp_path / "coachbox").touch()
    said = start("cpu", cards=[], XDG_CACHE_HOME=str(tmp_path))
    assert "Set XDG_CACHE_HOME.\nusing CPU" in said
    assert "cache None" in said


def test_a_sweeps_jobs_take_the_least_used_of_the_gpus_that_it_is_given(sweeping):
    (sweeping.folder / "spy.py").write_text(
        "import os, pathlib, time\n"
        "def score(query, response, expected):\n"
        "    pathlib.Path(os.environ['CUDA_VISIBLE_DEVICES'] + '.seen').touch()\n"
        "    while len(list(pathlib.Path().glob('*.seen'))) < 2: time.sleep(0.05)\n"
        "    return 1.0\n"
    )
    command = ("sweep", "quick.yaml", "--seeds", "1,2", "--jobs", 2, "--set", "metric=spy.py:score")
    env = machine_with([FREE, BUSY, FREE, FREE])
    assert "0 to 3" in sweeping.run(*command, "--devices", "3,4", env=env, expect=1).stderr
    sweeping.run(*command, "--devices", "1,2,3", env=env)
    assert sorted(path.stem for path in sweeping.folder.glob("*.seen")) == ["GPU-2abc", "GPU-3abc"]


def test_sums_over_large_arrays_are_right():
    script = """
from coachbox.trainers.devices import start_jax
start_jax("cpu")
import jax, numpy as np
rows, turn = np.split(np.random.default_rng(0).random((40_004, 3), np.float32), [40_001])
lengths = jax.jit(jax.vmap(lambda row: ((turn @ row) ** 2).sum()))(rows)
np.testing.assert_allclose(lengths, ((rows @ turn.T) ** 2).sum(axis=1), atol=1e-4)
"""
    subprocess.run([sys.executable, "-c", script], env=machine_with([]), check=True)
