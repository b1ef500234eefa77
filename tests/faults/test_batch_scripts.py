"""Slurm signals every process of a job, and kills what is left once the batch shell has ended."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/servers.md").read_text()
SCRIPTS = {
    "manual": re.search(r"```sh\n(#!/bin/bash.*?)```", MANUAL, re.DOTALL)[1],
    "example": (ROOT / "examples/two_machines.sbatch").read_text(),
}
PROGRAMS = {
    "coachbox": "trap 'sleep 0.5; touch saved; exit' TERM USR1; echo >&2; sleep 30 & wait",
    "srun": 'exec "$@"',
    "scontrol": "echo node",
}


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1])
@pytest.mark.parametrize("script", SCRIPTS)
def test_the_batch_shell_outlives_a_slow_save(script, number, tmp_path):
    for name, text in PROGRAMS.items():
        (tmp_path / name).write_text(f"#!/bin/bash\n{text}\n")
        (tmp_path / name).chmod(0o755)
    job = {"SLURM_JOB_NODELIST": "node", "SLURM_JOB_ID": "1", "SLURM_NTASKS": "2"}
    with subprocess.Popen(
        ["bash", "-c", SCRIPTS[script]],
        cwd=tmp_path,
        env=job | {"PATH": f"{tmp_path}:{os.defpath}"},
        stderr=subprocess.PIPE,
        start_new_session=True,
        # A shell can't trap what it was started ignoring, and another test may have ignored this.
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as shell:
        shell.stderr.readline()
        os.killpg(shell.pid, number)
        shell.wait(30)
        assert (tmp_path / "saved").exists()
