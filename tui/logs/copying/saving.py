"""Writing text to a new file, for when the clipboard can't be reached."""

import os
from itertools import count
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from coachbox.runlog.reading.formatting import printable
from coachbox.runlog.storage.directory import is_run
from coachbox.tui.widgets.words import key_hint, one_line, tell


class NotWrittenError(Exception):
    """Says why, and what to do."""


def write_new(name: str, text: str) -> Path:
    """Write a file that only its owner can read, never over another and never inside a run."""
    try:
        path = Path(name).expanduser().absolute()
        folder = path.parent.resolve()
        if any(is_run(parent) for parent in (folder, *folder.parents)):
            raise NotWrittenError("That is inside a run, or can't be read. Choose another folder.")
        file = os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb")
        try:
            with file:
                file.write(printable(text).encode(errors="replace"))
        except OSError:
            path.unlink()
            raise
    except FileExistsError:
        raise NotWrittenError("That exists already. Choose another name.") from None
    except (OSError, RuntimeError, ValueError) as error:
        reason = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise NotWrittenError(f"Can't write there: {reason}. Choose another place.") from None
    return path


class SaveAs(ModalScreen[None]):
    """Asks for the name, and stays until the file is written or the user gives up."""

    DEFAULT_CSS = """
    SaveAs {
        align: center middle;
        & > Vertical {
            width: 72;
            max-width: 100%;
            height: auto;
            padding: 1 2;
            border: round $accent;
            background: $surface;
        }
        & Input, & Input:focus { margin: 1 0; background: $panel; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Cancel")]

    def __init__(self, what: str, text: str, stem: str) -> None:
        super().__init__()
        self._what, self._text = what, text
        names = (f"{stem}{f'-{n}' if n > 1 else ''}.txt" for n in count(1))
        self._suggestion = next(name for name in names if not os.path.lexists(name))

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static(
                Content.styled(f"Write {self._what} to a new file on this machine", "bold")
            )
            yield Input(self._suggestion, compact=True)
            yield Static(key_hint("enter", "Write    ").pad_right(4) + key_hint("esc", "Cancel"))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if not event.value.strip():
            return
        try:
            path = write_new(event.value.strip(), self._text)
        except NotWrittenError as error:
            self.query(Static).last().update(Content.styled(one_line(str(error)), "$error"))
        else:
            tell(self, f"Wrote {self._what} to {path}")
            self.dismiss()
