"""A new run's settings, checked as they are typed."""

import asyncio
from collections.abc import Callable
from functools import partial

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import Input, Static

from coachbox.configs import ConfigError
from coachbox.runlog import RunDirectory, RunError
from coachbox.tui.home.launcher import cost_preview
from coachbox.tui.home.launcher.draft import NAME, FormField, RunDraft
from coachbox.tui.services import Review, RunRequest, Services
from coachbox.tui.shell.threads import to_the_end
from coachbox.tui.steering.field_docs import FieldDoc, field_docs
from coachbox.tui.steering.settings_sheet import SettingsSheet
from coachbox.tui.widgets.dialogs import StrictConfirm
from coachbox.tui.widgets.lines import cycled
from coachbox.tui.widgets.rows import Menu
from coachbox.tui.widgets.words import MUTED, one_line, retitle, tell, title, titled

_START = FormField("", "")
_SETTLE_SECONDS = 0.1


class Form(SettingsSheet[FormField]):
    """The form of a new run. Enter on a setting only edits it, so no typo starts a run."""

    DEFAULT_CSS = """
    Form {
        & #words { height: 10; }
        & #meaning { height: 1fr; }
        & #preview { height: auto; max-height: 8; }
        & #shell { display: none; }
        &.-wide {
            & #meaning { height: 9; }
            & #preview { min-height: 9; max-height: 50%; padding: 0 1 1 1; }
            & #shell { display: block; height: 1fr; }
        }
    }
    """
    BINDINGS = [
        Binding("enter", "choose", "Change or start"),
        Binding("s", "start", "Start", tooltip="Start the run, from any row"),
        Binding("slash", "find", "Find", tooltip="A setting, by its key or its meaning"),
        Binding("u", "undo", "Undo", tooltip="Put this setting back as the preset has it"),
        Binding("up", "offer(-1)", "While typing, the choice before", show=False),
        Binding("down", "offer(1)", "While typing, the next choice", show=False),
    ]

    def __init__(
        self, draft: RunDraft, services: Services, started: Callable[[RunDirectory], object]
    ) -> None:
        super().__init__()
        self._draft, self._services, self._started = draft, services, started
        self._value.placeholder = "not set"
        self._finder.placeholder = "Words of a key or of its meaning"
        self._preview = titled(Static(id="preview", classes="pane"), "Preview")
        self._shell = titled(Static(id="shell", classes="pane"), "From a shell")
        self._review: Review | None = None
        self._reviewed: RunRequest | None = None
        self._reviewing = asyncio.Lock()
        self._before: dict[str, str] = {}
        """The changes as they were when the editing began."""
        self._starting = False

    def body(self) -> ComposeResult:
        yield self._panes(self._preview, self._shell)

    def on_mount(self) -> None:
        self._pane.border_title = title("New run", one_line(self._draft.source))
        self._changed()

    def on_resize(self) -> None:
        self.call_after_refresh(self._show)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "offer":
            return bool(self._editing)
        return action != "find" or not (self._value.display or self._finder.display)

    def action_choose(self) -> None:
        row = self._menu.selected
        if row is _START:
            self.action_start()
        elif row:
            self._editing, self._before = row.key, dict(self._draft.changes)
            heading = title(one_line(row.key), "enter keeps it, esc puts it back")
            self._value.open(heading, self._draft.changes.get(row.key, row.text))

    def action_offer(self, step: int) -> None:
        if self._editing and (choices := self._doc(self._editing).choices):
            self._value.value = cycled(choices, self._value.value, step)
            self._value.select_all()

    def action_find(self) -> None:
        self._finder.open(title("Find", "enter keeps it, esc clears it"), self._finder.value)

    def action_undo(self) -> None:
        if (row := self._menu.selected) and self._draft.changes.pop(row.key, None) is not None:
            self._changed()

    def action_back(self) -> None:
        if self._editing:
            self._draft.changes = self._before
        elif self._finder.display or self._finder.value:
            self._finder.value = ""
        elif not self._starting:
            self.dismiss()
            return
        self._close_fields()
        self._changed()

    def action_start(self) -> None:
        if not self._starting:
            self._starting = True
            self._start()

    @on(Input.Changed, "#value")
    def _typed(self, changed: Input.Changed) -> None:
        if self._editing:
            self._draft.changes[self._editing] = changed.value
            self._changed()

    def on_input_submitted(self) -> None:
        self._close_fields()

    def _doc(self, key: str) -> FieldDoc:
        return self._draft.doc(key)

    def _changed(self) -> None:
        self._show()
        self.set_timer(_SETTLE_SECONDS, lambda: self.run_worker(self._check()))

    async def _check(self) -> Review:
        """Review the draft as it stands. Reviews run one at a time, however fast it changes."""
        async with self._reviewing:
            while self._review is None or self._reviewed != self._draft.request:
                request = self._draft.request
                review = await asyncio.to_thread(self._reviewed_on_thread, request)
                if self._review is None or request == self._draft.request:
                    self._draft.learn(review)
                self._review, self._reviewed = review, request
            self._show()
            return self._review

    def _reviewed_on_thread(self, request: RunRequest) -> Review:
        review = self._services.review(request)
        if review.config:
            field_docs(review.config)  # Their first reading is too slow for the thread of keys.
        return review

    @work
    async def _start(self) -> None:
        try:
            self._reviewed = None  # Names are taken and files change while a form is open.
            review = await self._check()
            if not self.is_active:
                return
            if review.problems:
                tell(self, "It can't start yet. The preview says why.", failed=True)
            elif await self._agreed(review):
                self._preview.update(Content.styled(f"Starting {one_line(review.name)}…", MUTED))
                run = await to_the_end(partial(self._services.start, self._draft.request))
                self._draft.changes.pop(NAME, None)  # It is taken now.
                if self.is_active:
                    self._started(run)
                else:
                    tell(self, f"Started {run.name}.")
                    self._changed()
        except (RunError, ConfigError, OSError) as error:
            tell(self, str(error), failed=True)
            self._show()
        finally:
            self._starting = False

    async def _agreed(self, review: Review) -> bool:
        if not (review.estimate and cost_preview.is_uncapped(review)):
            return True
        detail = (
            f"Its likely cost is {cost_preview.cost_words(review.estimate)}, and nothing caps it."
        )
        return bool(
            await self.app.push_screen_wait(StrictConfirm("Start without a budget?", detail))
        )

    def _show(self, *, from_top: bool = False) -> None:
        rows = self._draft.settings("\n".join(self._review.problems) if self._review else "")
        self._list(rows if self._finder.value.split() else [_START, *rows], _describe, from_top)
        roomy = self.has_class("-wide")
        if (preview := cost_preview.preview(self._review, roomy=roomy)) != self._preview.content:
            self._preview.update(preview)
        self._shell.update(Content.styled(one_line(self._draft.command), MUTED), layout=False)
        self._show_meaning()

    @on(Menu.Moved)
    def _show_meaning(self) -> None:
        row = self._menu.selected
        if row is None:
            name, text = "No such setting", Content("Esc shows them all again.")
        elif row is _START:
            name, text = "Start", Content("Enter starts the run. Or go down, and change a setting.")
        else:
            meaning = self._doc(row.key)
            choices = f"↑ ↓ while typing: {', '.join(meaning.choices)}" if meaning.choices else ""
            parts = (Content(meaning.words.replace("`", "")), Content.styled(choices, MUTED))
            name, text = one_line(row.key), Content("\n").join(filter(None, parts))
        retitle(self._meaning, title(name))
        self._meaning.update(text, layout=False)


def _describe(row: FormField, width: int) -> Content:
    if row is _START:
        return Content.assemble("  ", (" Start ", "bold $background on $accent"))
    style = "$error" if row.wrong else "$accent" if row.changed else ""
    mark = "✗" if row.wrong else "*" if row.changed else " "
    key = f"{mark} {one_line(row.key)} ".ljust(min(38, width // 2))
    value = Content(one_line(row.text)) if row.text else Content.styled("not set", MUTED)
    return Content.assemble((key, style), value.stylize_before(style))
