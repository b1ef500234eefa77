"""`doctor`. It is offline, or is given a loopback server of the test's own."""

import os
import shutil
import socket
import subprocess
import sys

import pytest

from coachbox.cli.doctor import models, session
from coachbox.runlog.storage.provenance import user_name
from coachbox.tui.shell.terminal import why_ascii
from support.terminal import Terminal

KEY = "sk-made-up-for-this-test"
KILLS = "[Login]\nKillUserProcesses=yes\n"
MAIN, DROP_IN = "etc/systemd/logind.conf", "etc/systemd/logind.conf.d/site.conf"
LINGER, CGROUP = "var/lib/systemd/linger/ada", "proc/self/cgroup"


@pytest.fixture(autouse=True)
def _no_session_of_the_users(monkeypatch):
    for name in ("TMUX", "SLURM_JOB_ID", "COLORTERM", "COLUMNS", "LINES"):
        monkeypatch.delenv(name, raising=False)


def only(lines, check):
    return [line for line in lines if line.get("check") == check]


def tried(model, url):
    (finding,) = models.endpoints(models.named_model(model, url), offline=False)
    return finding


def test_a_fit_machine_passes_and_nothing_is_spent_or_left(shell, chat_server):
    lines = shell.lines("doctor", "--model", "scripted", "--base-url", chat_server.url)
    for check in ("devices", "endpoints"):
        assert only(lines, check)[0]["status"] == "ok"
    assert lines[-1]["problems"] == 0
    assert not chat_server.requests
    assert [path.name for path in shell.folder.iterdir()] == ["tiny.yaml"]


def test_problems_give_exit_code_two_and_no_key_is_shown(shell, monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", KEY)
    monkeypatch.setenv("TOGETHER_API_KEY", f"{KEY} {KEY}")
    monkeypatch.setenv("JAX_PLATFORMS", "nothing")
    monkeypatch.setenv("SLURM_JOB_ID", "4242")
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    flags = ("--offline", "--model", "claude-haiku", "--runs-dir", "tiny.yaml/runs")
    done = shell.run("doctor", *flags, expect=2)
    for said in (
        "GROQ_API_KEY is set",
        "TOGETHER_API_KEY has characters that no key has",
        "needs an API key in ANTHROPIC_API_KEY",
        "JAX could not start",
        "Slurm job 4242",
        "Can't write to",
        "Found 3 problems and 2 warnings",
    ):
        assert said in done.stdout
    assert KEY not in done.stdout + done.stderr
    assert "textual" not in done.stderr


def test_a_server_is_asked_whether_it_has_the_model(chat_server):
    assert tried(None, chat_server.url).status == "ok"
    missing = tried("scriptd", chat_server.url)
    assert (missing.status, "scripted" in missing.advice) == ("warning", True)
    assert tried("scripted", chat_server.url.removesuffix("/v1")).status == "problem"
    chat_server.models = []
    assert "has no model" in tried(None, chat_server.url).message


def test_a_server_that_is_down_is_named_without_its_password():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}/v1"
        finding = tried("any", f"http://ada:{KEY}@{address}")
        named = models.named_model("any", f"http://{address}")
        assert [one.status for one in models.endpoints(named, offline=True)] == ["note"]
    assert (finding.status, address in finding.message) == ("problem", True)
    assert KEY not in repr(finding)


def test_a_model_that_is_shut_down_is_a_problem_with_a_way_on():
    (finding,) = models.endpoints(models.named_model("gpt-5-mini", None), offline=True)
    assert (finding.status, "--model gpt-6-luna" in finding.advice) == ("problem", True)


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({MAIN: "[Login]\n#KillUserProcesses=no\n"}, None),
        ({MAIN: "[Login]\n#KillUserProcesses=yes\n"}, "enable-linger"),
        ({MAIN: KILLS}, "enable-linger"),
        ({MAIN: KILLS, DROP_IN: "KillUserProcesses=no"}, None),
        ({MAIN: KILLS + "KillExcludeUsers=root ada"}, None),
        ({MAIN: KILLS + "KillOnlyUsers=bob"}, None),
        ({DROP_IN: "KillOnlyUsers=bob\nKillOnlyUsers=ada"}, "enable-linger"),
        ({MAIN: KILLS, LINGER: "", CGROUP: "0::/user.slice/session-3.scope"}, "Lingering is on"),
        ({MAIN: KILLS, LINGER: "", CGROUP: "0::/user.slice/user@7.service/run-1.scope"}, None),
        ({CGROUP: "0::/system.slice/slurmstepd.scope/job_77/step_extern"}, "Slurm job 77"),
    ],
)
def test_it_warns_where_a_detached_host_would_be_killed(tmp_path, monkeypatch, files, said):
    monkeypatch.setenv("LOGNAME", "ada")
    assert user_name() == "ada"
    (tmp_path / "run/systemd/system").mkdir(parents=True)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (finding,) = session.lifetime(tmp_path)
    assert finding.status == ("warning" if said else "ok")
    assert (said or "") in f"{finding.message} {finding.advice}"


def test_a_small_terminal_is_told_so_in_lines_that_fit(shell, until, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    small = Terminal(shell, "doctor", "--offline")
    until(lambda: b"Found " in small.output)
    lines = small.output.decode().splitlines()
    assert "only 60 columns and 24 rows" in lines[0]
    assert all(len(line) < 60 for line in lines if "/" not in line)


@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"LANG": "en_US.UTF-8"},
        {"LANG": "C", "LC_CTYPE": "C.UTF-8"},
        {"LANG": "en_US.UTF-8", "LC_ALL": "POSIX"},
        {"TERM": "vt100"},
        {"COACHBOX_ASCII": "1"},
        {"COACHBOX_ASCII": "0", "LANG": "C"},
    ],
)
def test_it_agrees_with_the_tui_about_ascii(monkeypatch, variables):
    for name in ("COACHBOX_ASCII", "LANG", "LC_ALL", "LC_CTYPE", "TERM"):
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys, "stdout", sys.__stdout__)
    said = " ".join(finding.message for finding in session.terminal())
    assert ("draws in ASCII" in said) == bool(why_ascii())


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
def test_a_tmux_that_can_copy_passes_and_one_that_is_gone_does_not(monkeypatch):
    # The path is relative, since a socket's may not be long.
    tmux = ["tmux", "-S", "socket", "-f", os.devnull]
    subprocess.run([*tmux, "new-session", "-d", "cat"], check=True)
    monkeypatch.setenv("TMUX", "socket,0,0")
    try:
        subprocess.run([*tmux, "set", "-s", "set-clipboard", "on"], check=True)
        assert list(session.terminal())[-1].status == "ok"
    finally:
        subprocess.run([*tmux, "kill-server"], check=True)
    assert list(session.terminal())[-1].status == "warning"
