"""Taking a log's text away from a remote terminal: to the clipboard, or to a new file."""

import asyncio
import os
import re
import subprocess
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Static

from coachbox.runlog import RunError
from coachbox.runlog.reading.formatting import counted, printable
from coachbox.runlog.storage.directory import is_run
from coachbox.tui.logs.sources import LogEntry
from coachbox.tui.logs.wording import Document, as_text, document_of
from coachbox.tui.widgets.dialogs import Dialog
from coachbox.tui.widgets.words import key_hint, one_line, tell

MOST_BYTES = 74_000
"""In base64 this stays under 100,000 bytes, which is a common limit of terminals."""
_TMUX_SECONDS = 2


class Excerpt(NamedTuple):
    what: str
    """What it is, for a message: "the whole call"."""
    label: str
    """A word for a file's name."""
    text: str


def excerpt_of(document: Document, part: int | None) -> Excerpt:
    """One part of what is being read, or with None all of it."""
    if not document.parts:
        return Excerpt("", "", "")
    if len(document.parts) == 1:
        return Excerpt("the line", "log", document.parts[0][1])
    if part is None:
        return Excerpt("the whole call", "call", document.text)
    name, text = document.parts[part]
    return Excerpt(f"the {name.lower()}{' text' if name == 'System' else ''}", name.lower(), text)


def excerpt_of_list(entries: Sequence[LogEntry]) -> Excerpt:
    """The selected lines as they are listed, or a single call in full."""
    if len(entries) == 1 and entries[0].call:
        return excerpt_of(document_of(entries[0]), None)
    return Excerpt(counted(len(entries), "line"), "log", "\n".join(map(as_text, entries)))


async def to_clipboard(screen: Widget, excerpt: Excerpt, write_key: str) -> None:
    """Send text by OSC 52, and tell the user how much went and which key writes it instead."""
    # A control character in a paste can end the paste, and run what follows it.
    data = printable(excerpt.text).encode(errors="replace")
    sent, cut = data[:MOST_BYTES].decode(errors="ignore"), len(data) > MOST_BYTES
    amount = f"{excerpt.what} ({len(data):,} bytes)"
    advice = f"If it won't paste, {write_key} writes"
    if cut:
        amount = f"only the first {len(sent.encode()):,} of {len(data):,} bytes of {excerpt.what}"
        advice = f"{write_key} writes all of"
    if "TMUX" in os.environ and await asyncio.to_thread(_through_tmux, sent):
        place = "tmux, which passes it on to your terminal"
    else:
        screen.app.copy_to_clipboard(sent)
        place = "your terminal's clipboard"
    tell(screen, f"Sent {amount} to {place}. {advice} it to a file.", failed=cut)


def _through_tmux(text: str) -> bool:
    """Have tmux send the text, and say whether it did. By default it drops a program's OSC 52."""
    command = ["tmux", "load-buffer", "-w", "-"]
    try:
        done = subprocess.run(
            command, input=text.encode(), capture_output=True, timeout=_TMUX_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0


def write_new(name: str, text: str) -> Path:
    """Write a private file, or raise `RunError`. It is never over another, nor inside a run."""
    try:
        path = Path(name).expanduser().absolute()
        folder = path.parent.resolve()
        if any(is_run(parent) for parent in (folder, *folder.parents)):
            raise RunError("That is inside a run, or can't be read. Choose another folder.")
        file = os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb")
        try:
            with file:
                file.write(printable(text).encode(errors="replace"))
        except OSError:
            path.unlink()
            raise
    except FileExistsError:
        raise RunError("That exists already. Choose another name.") from None
    except (OSError, RuntimeError, ValueError) as error:
        reason = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise RunError(f"Can't write there: {reason}. Choose another place.") from None
    return path


class SaveAs(Dialog[None]):
    """Asks for the name, and stays until the file is written or the user gives up."""

    DEFAULT_CSS = """
    SaveAs {
        & > Vertical {
            width: 72;
            height: auto;
            padding: 1 2;
        }
        & Input, & Input:focus { margin: 1 0; background: $panel; }
    }
    """
    BINDINGS = [Binding("escape", "dismiss", "Cancel")]

    def __init__(self, excerpt: Excerpt, run_name: str) -> None:
        super().__init__()
        self._what, self._text = excerpt.what, excerpt.text.rstrip("\n") + "\n"
        stem = re.sub(r"[^\w.-]+", "-", f"{run_name} {excerpt.label}")
        names = (f"{stem}{f'-{n}' if n > 1 else ''}.txt" for n in count(1))
        self._suggestion = next(name for name in names if not os.path.lexists(name))

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            heading = f"Write {self._what} to a new file on this machine"
            yield Static(Content.styled(heading, "bold"))
            yield Input(self._suggestion, compact=True)
            yield Static(key_hint("enter", "Write    ").pad_right(4) + key_hint("esc", "Cancel"))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if not event.value.strip():
            return
        try:
            path = write_new(event.value.strip(), self._text)
        except RunError as error:
            self.query(Static).last().update(Content.styled(one_line(str(error)), "$error"))
        else:
            tell(self, f"Wrote {self._what} to {path}")
            self.dismiss()
