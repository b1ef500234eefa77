"""`doctor`: whether this machine, account and terminal are fit to train on."""

import shutil
import textwrap
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

from coachbox.cli.doctor import machine, models, session
from coachbox.cli.doctor.findings import Finding
from coachbox.cli.output import Output
from coachbox.configs import ConfigError
from coachbox.configs.plugins import ENVS, TRAINERS, installed, load_plugin
from coachbox.configs.schemas.llm import LLMConfig
from coachbox.runlog.reading.formatting import counted
from coachbox.runlog.storage.directory import runs_folder

_MARGIN = 20


def doctor(
    model: str | None, base_url: str | None, runs_dir: Path | None, *, offline: bool, json: bool
) -> int:
    """Print each finding. Only a problem, and no warning, makes the exit code 2."""
    named = models.named_model(model, base_url)
    terminal = list(session.terminal())  # Before --json takes standard output away.
    output, statuses = Output(json=json), []
    for finding in _findings(named, runs_folder(runs_dir), terminal, offline=offline):
        statuses.append(finding.status)
        if json:
            output.record(asdict(finding))
        else:
            _print(finding, output)
    counts = {status: statuses.count(status) for status in ("problem", "warning")}
    if json:
        worst = next((status for status, count in counts.items() if count), "ok")
        output.record({"status": worst} | {f"{name}s": count for name, count in counts.items()})
    else:
        words = (counted(count, name) if count else f"no {name}s" for name, count in counts.items())
        output.line(f"\nFound {' and '.join(words)}.")
    return 2 if counts["problem"] else 0


def _findings(
    named: LLMConfig | None, folder: Path, terminal: list[Finding], *, offline: bool
) -> Iterator[Finding]:
    """Run every check. The quick ones run while JAX starts in the background."""
    with ThreadPoolExecutor(1) as pool:
        devices = pool.submit(lambda: list(machine.devices()))
        yield from terminal
        yield from session.lifetime()
        yield from machine.runs_folder(folder)
        yield from _plugins()
        yield from models.keys()
        yield from models.endpoints(named, offline=offline)
        yield from devices.result()


def _plugins() -> Iterator[Finding]:
    for group in (TRAINERS, ENVS):
        for name in installed(group):
            try:
                load_plugin(group, name)
            except ConfigError as error:
                yield Finding("plug-in", "warning", str(error), "Fix it, or uninstall it.")


def _print(finding: Finding, output: Output) -> None:
    width = max(2 * _MARGIN, shutil.get_terminal_size().columns - 1) if output.live else 10_000
    start = f"{finding.status:<9}{finding.check}".ljust(_MARGIN)
    for text in filter(None, (finding.message, finding.advice)):
        wrapper = textwrap.TextWrapper(
            width, start, " " * _MARGIN, break_long_words=False, break_on_hyphens=False
        )
        output.line(wrapper.fill(text))
        start = " " * _MARGIN
