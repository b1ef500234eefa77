"""`doctor`'s checks of the terminal, and of what could kill a detached run."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from coachbox.cli.doctor.findings import Finding
from coachbox.cli.output import has_terminal
from coachbox.runlog.storage.provenance import user_name
from coachbox.tui.shell.terminal import why_ascii

_SMALLEST = (80, 24)
_TMUX_THAT_COPIES = (3, 2)
_SYSTEMD_FOLDERS = ("etc", "run", "usr/local/lib", "usr/lib")
"""In falling order of precedence."""


def terminal() -> Iterator[Finding]:
    """Size, colours, characters, and tmux's way to the clipboard."""
    if not has_terminal():
        advice = "For the TUI, connect with `ssh -t`, and have TERM be other than `dumb`."
        yield Finding("terminal", "note", "There is none, so runs print plain lines.", advice)
    else:
        yield _size()
        yield _colours()
    yield _characters()
    if os.environ.get("TMUX"):
        yield _tmux_clipboard()


def _size() -> Finding:
    columns, rows = shutil.get_terminal_size()
    if columns >= _SMALLEST[0] and rows >= _SMALLEST[1]:
        return Finding("terminal", "ok", f"It has {columns} columns and {rows} rows.")
    advice = "The TUI needs {} by {}. Enlarge it, or use --no-tui.".format(*_SMALLEST)
    return Finding("terminal", "warning", f"It has only {columns} columns and {rows} rows.", advice)


def _colours() -> Finding:
    term = os.environ.get("TERM", "")
    if os.environ.get("NO_COLOR"):
        return Finding("terminal", "note", "NO_COLOR is set.", "Unset it to have colours.")
    if os.environ.get("COLORTERM", "").lower() in ("truecolor", "24bit"):
        return Finding("terminal", "ok", "It has true colour.")
    if term.endswith(("256color", "kitty")):
        advice = "SSH drops COLORTERM. If yours has true colour: export COLORTERM=truecolor"
        return Finding("terminal", "ok", "It has 256 colours.", advice)
    advice = "If it has more: export TERM=xterm-256color"
    if os.environ.get("TMUX"):
        advice = "Put this in ~/.tmux.conf: set -g default-terminal tmux-256color"
    return Finding("terminal", "warning", f"TERM={term} offers 16 colours at most.", advice)


def _characters() -> Finding:
    if cause := why_ascii():
        advice = "If the terminal has UTF-8: export COACHBOX_ASCII=0"
        return Finding("terminal", "note", f"The TUI draws in ASCII, because {cause}.", advice)
    advice = "If it comes out garbled: export COACHBOX_ASCII=1"
    return Finding("terminal", "ok", "The TUI draws in UTF-8.", advice)


def _tmux_clipboard() -> Finding:
    """Check that copied text gets through tmux. Before 3.2 that needs `set-clipboard on`."""
    version = re.search(r"(\d+)\.(\d+)", _ask_tmux("display-message", "-p", "#{version}"))
    forwards_copies = version and (int(version[1]), int(version[2])) >= _TMUX_THAT_COPIES
    if forwards_copies or _ask_tmux("show-options", "-sv", "set-clipboard") == "on":
        return Finding("terminal", "ok", "tmux passes copied text on to your terminal.")
    message = "This tmux may drop text that is copied in the TUI."
    advice = "Run `tmux set -s set-clipboard on`, and put that setting in ~/.tmux.conf."
    return Finding("terminal", "warning", message, advice)


def _ask_tmux(*words: str) -> str:
    with suppress(OSError, subprocess.SubprocessError):
        done = subprocess.run(["tmux", *words], capture_output=True, text=True, timeout=5)
        return done.stdout.strip()
    return ""


def lifetime(root: Path = Path("/")) -> Iterator[Finding]:
    """Whether a run would outlive this session. It reads the files under `root`."""
    cgroup = _read(root / "proc/self/cgroup")
    # An SSH login to a job's node often joins the job's cgroup, without getting its variables.
    adopted = re.search(r"slurm.*/job_(\d+)", cgroup)
    if job := os.environ.get("SLURM_JOB_ID") or (adopted and adopted[1]):
        yield Finding(
            "session",
            "warning",
            f"This is Slurm job {job}. Its end kills every run on its nodes, detached or not.",
            "Submit long runs with sbatch, as `coachbox train ... --no-tui --resume-if-exists` "
            "with a --max-time below the job's limit, and attach from a login node.",
        )
    elif not _logout_kills(root):
        yield Finding("session", "ok", "systemd-logind does not end your runs when you log out.")
    else:
        yield _under_logind(root, cgroup)


def _under_logind(root: Path, cgroup: str) -> Finding:
    """Check whether this shell's runs survive a logout. Lingering saves only the user manager's."""
    lingers = os.path.lexists(root / "var/lib/systemd/linger" / user_name())
    scope = "start runs with `systemd-run --user --scope coachbox train ...`"
    if "/system.slice/" in cgroup or (lingers and re.search(r"/user@\d+\.service/", cgroup)):
        return Finding("session", "ok", "This shell is outside your login, so runs outlive that.")
    cause = "systemd-logind has KillUserProcesses=yes, so logging out kills detached runs"
    if lingers:
        message, advice = f"{cause} that start here.", f"Lingering is on, so {scope}"
    else:
        message, advice = f"{cause}, and tmux too.", f"Run `loginctl enable-linger`, and {scope}"
    return Finding("session", "warning", message, advice)


def _logout_kills(root: Path) -> bool:
    if not (root / "run/systemd/system").is_dir():
        return False
    settings, user = _logind_settings(root), user_name()
    only = settings.get("KillOnlyUsers", "").split()
    if user in settings.get("KillExcludeUsers", "root").split():
        return False
    if only:
        return user in only
    return settings.get("KillUserProcesses", "").lower() in ("1", "y", "yes", "t", "true", "on")


def _logind_settings(root: Path) -> dict[str, str]:
    folders = [root / folder / "systemd" for folder in _SYSTEMD_FOLDERS]
    mains = [text for folder in folders if (text := _read(folder / "logind.conf"))]
    drop_ins = {p.name: p for one in folders[::-1] for p in one.glob("logind.conf.d/*.conf")}
    # Each distribution builds in its own default, which its file shows in a comment.
    built_in = re.findall(r"^#(KillUserProcesses)=(\w+)", "\n".join(mains), re.MULTILINE)
    settings = dict(built_in)
    for text in (*mains[:1], *(_read(path) for _, path in sorted(drop_ins.items()))):
        for key, value in re.findall(r"^[ \t]*(Kill\w+)[ \t]*=(.*)", text, re.MULTILINE):
            adds = key.endswith("Users") and value.strip()
            settings[key] = f"{settings.get(key, '')} {value}" if adds else value.strip()
    return settings


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
