"""`doctor`'s checks of the devices and the runs folder."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from coachbox.cli.doctor.findings import Finding
from coachbox.runlog import list_runs
from coachbox.runlog.reading.formatting import counted
from coachbox.runlog.storage.lock import locks_work_on
from coachbox.runlog.storage.removal import short_size

_JAX_SECONDS = 90
_LITTLE_ROOM = 10**9
_PROBE = """\
import json, jax
from coachbox.trainers.devices import start_backends, why_gpus_are_unused
found = jax.devices(None if start_backends() else "cpu")
jax.device_put(1.0, found[0]).sum().block_until_ready()
kinds = [one.device_kind for one in found if one.platform != "cpu"]
print(json.dumps([jax.__version__, kinds, None if kinds else why_gpus_are_unused()]))
"""


def devices() -> Iterator[Finding]:
    """What JAX can compute on. It runs in a subprocess, since a bad driver can crash or hang it."""
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-c", _PROBE],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_JAX_SECONDS,
            env=os.environ | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"},
        )
        version, kinds, cause = json.loads(done.stdout.splitlines()[-1])
    except subprocess.TimeoutExpired:
        yield _jax_problem(f"did not start within {_JAX_SECONDS} seconds.")
        return
    except (ValueError, IndexError):
        said = done.stderr.strip().splitlines() or [f"exit code {done.returncode}"]
        errors = [line for line in said if "Error" in line] or said
        yield _jax_problem(f"could not start: {errors[-1][:300]}")
        return
    listed = ", ".join(f"{count} x {kind}" for kind, count in Counter(kinds).items())
    yield Finding("devices", "ok", f"JAX {version} computes on {listed or 'the CPU'}.")
    if cause:
        yield Finding("devices", "warning", "This machine has a GPU that JAX can't use.", cause)
    elif not kinds and os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        advice = "Unset it to use one. On Slurm, ask for one with --gpus=1."
        yield Finding("devices", "note", "CUDA_VISIBLE_DEVICES hides any GPU.", advice)


def _jax_problem(problem: str) -> Finding:
    advice = "Reinstall coachbox. If a GPU's driver is at fault, train with --device cpu."
    return Finding("devices", "problem", f"JAX {problem}", advice)


def runs_folder(folder: Path) -> Iterator[Finding]:
    """Check that the runs folder is writable and has room, leaving no file behind."""
    folder = folder.absolute()
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    elsewhere = "Choose another with --runs-dir or COACHBOX_RUNS_DIR."
    try:
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as file:
            file.write(b"coachbox")
            locks_work = locks_work_on(file.fileno())
        free, count = shutil.disk_usage(nearest).free, len(list_runs(folder))
    except OSError as error:
        yield Finding("runs", "problem", f"Can't write to {folder}: {error.strerror}.", elsewhere)
        return
    holds = f"holds {counted(count, 'run')}" if nearest == folder else "will be made"
    message = f"{folder} {holds}, with {short_size(free)} free."
    if free < _LITTLE_ROOM:
        yield Finding("runs", "warning", message, f"`coachbox rm RUN...` frees room. {elsewhere}")
    else:
        yield Finding("runs", "ok", message)
    if not locks_work:
        message = "Its file system has no locks, so a dead run takes 15 seconds to show as dead."
        yield Finding("runs", "note", message)
