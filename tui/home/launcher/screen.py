"""Starting a run: first the choice of a preset or a file, and then its form."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from textual import on, work
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Input

from coachbox.configs import ConfigError
from coachbox.configs.presets import preset_files
from coachbox.runlog import RunDirectory
from coachbox.tui.home.launcher.draft import RunDraft
from coachbox.tui.home.launcher.form import Form
from coachbox.tui.services import Services
from coachbox.tui.widgets.line_input import LineInput
from coachbox.tui.widgets.reader import Reader
from coachbox.tui.widgets.rows import Menu
from coachbox.tui.widgets.sheet import Sheet
from coachbox.tui.widgets.words import MUTED, one_line, prose, tell, title

_MOST_FILES = 20
_PREVIEW_CHARACTERS = 4000


@dataclass(frozen=True)
class Launcher:
    """Opens the chooser and the form, and then the new run's screen."""

    app: App[Any]
    services: Services
    runs_dir: Path
    open_run: Callable[[RunDirectory], Awaitable[None]]
    _drafts: dict[str, RunDraft] = field(default_factory=dict)
    """The last draft of each source, so that leaving a form or starting its run loses no edit."""

    def begin(self, preset: str | None) -> None:
        self.app.push_screen(
            self.form(RunDraft(preset, self.runs_dir)) if preset else Chooser(self)
        )

    def form(self, draft: RunDraft) -> Form:
        draft.changes = self._drafts.get(draft.source, draft).changes
        self._drafts[draft.source] = draft
        return Form(draft, self.services, lambda run: self.app.call_next(self._arrive, run))

    async def _arrive(self, run: RunDirectory) -> None:
        while len(self.app.screen_stack) > 1:
            await self.app.pop_screen()
        await self.open_run(run)


class ConfigSource(NamedTuple):
    name: str
    """Empty for a file that is yet to be named."""
    text: str


def _describe(source: ConfigSource, width: int) -> Content:
    heading = source.text.partition("\n")[0]
    about = one_line(heading.lstrip("# ")) if heading.startswith("#") else ""
    return Content.assemble(f" {one_line(source.name) or 'another file…':<21} ", (about, MUTED))


class Chooser(Sheet):
    """The YAML files in the working folder, the presets, and any other file by its path."""

    AUTO_FOCUS = "Menu"
    DEFAULT_CSS = """
    Chooser {
        & #sources { height: auto; max-height: 65%; }
        & Menu { height: auto; max-height: 100%; }
        & Reader { height: 1fr; padding: 0 1; scrollbar-size-vertical: 1; }
    }
    """
    BINDINGS = [
        Binding("enter", "choose", "Set it up"),
        Binding("f", "name_file", "From a file", tooltip="A YAML, JSON or Python config"),
        Binding("right", "read(1)", "Read on in the file", show=False),
        Binding("left", "read(-1)", "Read back in the file", show=False),
    ]

    def __init__(self, launcher: Launcher) -> None:
        super().__init__()
        self._launcher = launcher
        self._menu: Menu[ConfigSource] = Menu()
        self._preview = Reader(classes="pane")
        self._prompt = LineInput("file", "The path of a YAML, JSON or Python config")

    def body(self) -> ComposeResult:
        with Vertical(self._menu, id="sources", classes="pane") as pane:
            pane.border_title = title("New run", "what to start from")
        yield self._preview
        yield self._prompt

    def on_mount(self) -> None:
        files = sorted([*Path().glob("[!.]*.yaml"), *Path().glob("[!.]*.yml")])
        paths = {f"./{path}": path for path in files[:_MOST_FILES]} | preset_files()
        sources = [ConfigSource(name, _beginning(path)) for name, path in paths.items()]
        other = "# A YAML, JSON or Python config. A Python file is run to be read."
        self._menu.set_rows([*sources, ConfigSource("", other)], 0, _describe)
        self._show_preview()

    def action_choose(self) -> None:
        if (source := self._menu.selected) and source.name:
            self._set_up(source.name)
        else:
            self.action_name_file()

    def action_read(self, direction: int) -> None:
        self._preview.turn_page(direction)

    def action_name_file(self) -> None:
        self._prompt.open(title("File", "enter reads it"), self._prompt.value)

    def on_input_submitted(self, submitted: Input.Submitted) -> None:
        if path := submitted.value.strip():
            self._close_prompt()  # A Python config may be slow, and q must not be taken for text.
            self._set_up(path)

    def action_back(self) -> None:
        if self._prompt.display:
            self._close_prompt()
        else:
            self.dismiss()

    def _close_prompt(self) -> None:
        self.set_focus(self._menu)
        self._prompt.display = False

    @work(exclusive=True)
    async def _set_up(self, source: str) -> None:
        self._preview.show(title(one_line(source)), Content.styled("Reading it…", MUTED), source)
        try:
            draft = await asyncio.to_thread(RunDraft, source, self._launcher.runs_dir)
        except ConfigError as error:
            tell(self, str(error), failed=True)
            if source == self._prompt.value.strip():
                self.action_name_file()
            return
        finally:
            self._show_preview()
        if self.is_active:
            self.app.push_screen(self._launcher.form(draft))

    @on(Menu.Moved)
    def _show_preview(self) -> None:
        if source := self._menu.selected:
            text = Content(prose(source.text)).highlight_regex(r"(?m)(^| )#.*$", style=MUTED)
            self._preview.show(title(one_line(source.name) or "A file", "←→"), text, source)


def _beginning(path: Path) -> str:
    try:
        if not path.is_file():
            return ""
        with path.open(encoding="utf-8", errors="replace") as file:
            text = file.read(_PREVIEW_CHARACTERS)
    except OSError as error:
        return f"# It can't be read: {error.strerror}."
    secret = ("api_key", "base_url")
    return "\n".join(line for line in text.splitlines() if not any(key in line for key in secret))
