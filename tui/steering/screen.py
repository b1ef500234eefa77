"""A run's settings, which a person may change while it trains."""

import time
from collections.abc import Sequence
from functools import partial

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import Input, Static

from coachbox.configs import ConfigError
from coachbox.runlog import Follower, RunError
from coachbox.runlog.reading.formatting import LogLine
from coachbox.tui.shell.timers import poll_while_open
from coachbox.tui.steering.field_docs import FieldDoc, field_docs
from coachbox.tui.steering.pending_settings import ChangeStatus, PendingSettings, Setting
from coachbox.tui.steering.settings_sheet import SettingsSheet
from coachbox.tui.widgets.dialogs import StrictConfirm
from coachbox.tui.widgets.rows import Menu
from coachbox.tui.widgets.words import KEPT, MUTED, REFUSED, one_line, retitle, title, titled

_POLL_SECONDS = 0.2
_MOST_CHANGES = 60


class SettingsScreen(SettingsSheet[Setting]):
    """Edits a run's settings. A value is checked as it is typed, and shown once it is taken."""

    DEFAULT_CSS = """
    SettingsScreen {
        & #words { height: auto; }
        & #meaning { height: 6; }
        & #changes { height: 4; text-wrap: nowrap; text-overflow: ellipsis; }
        &.-wide {
            & #meaning { height: 10; }
            & #changes { height: 1fr; text-wrap: wrap; }
        }
    }
    """
    BINDINGS = [
        Binding("enter", "edit", "Change", tooltip="Type another value for this setting"),
        Binding("u", "undo", "Put back", tooltip="Offer the value that the run began with"),
        Binding("slash", "find", "Find", tooltip="A setting, by its key or its meaning"),
        Binding("comma", "dismiss", "Back", show=False),
    ]

    def __init__(self, follower: Follower, *, readonly: bool) -> None:
        super().__init__()
        self._pending, self._readonly = PendingSettings(follower, readonly=readonly), readonly
        self._changes = titled(Static(id="changes", classes="pane"), "Changes")
        self._unsent: dict[str, str] = {}
        """By key, what was typed and then refused."""
        self._news: Content | None = None
        """A remark on what is being typed, or on the last change, until the cursor moves."""
        self._shown: object = None

    def body(self) -> ComposeResult:
        yield self._panes(self._changes)

    def on_mount(self) -> None:
        self._show()
        poll_while_open(self, _POLL_SECONDS, self._poll)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action not in ("edit", "undo"):
            return True
        row = self._menu.selected
        if self._pending.obstacle or row is None or not row.changeable:
            return False
        return action == "edit" or row.value != row.first

    def action_edit(self) -> None:
        if row := self._menu.selected:
            self._edit(row.key, self._unsent.get(row.key, row.asked or row.value))

    def action_undo(self) -> None:
        if row := self._menu.selected:
            self._edit(row.key, row.first)

    def action_find(self) -> None:
        self._finder.open(title("Find", "by key or meaning"), self._finder.value)

    def action_back(self) -> None:
        if self._editing:
            self._unsent.pop(self._editing, None)
        elif self._finder.display or self._finder.value:
            self._finder.value = ""
        else:
            self.dismiss()
            return
        self._close_fields()

    def _edit(self, key: str, text: str) -> None:
        self._editing = key
        self._value.open(title(one_line(key), "its new value"), text)
        self._check()

    @on(Input.Changed, "#value")
    def _check(self) -> list[str] | None:
        """Check what is typed. Returns its warnings, or None if it is not valid."""
        dangers = None
        if self._editing:
            try:
                dangers = self._pending.dangers_of(self._editing, self._value.value)
                self._news = _caution(dangers)
            except ConfigError as error:
                self._news = _problem(str(error))
            self._show_meaning()
        return dangers

    @on(Input.Submitted, "#value")
    def _submit(self) -> None:
        key, text, dangers = self._editing, self._value.value, self._check()
        if dangers:
            question = one_line(f"Change {key} to {text}?")
            StrictConfirm(question, " ".join(dangers)).ask(partial(self._change, key, text))
        elif dangers is not None:
            self._change(key, text)

    def _change(self, key: str, text: str) -> None:
        self._unsent.pop(key, None)
        self._close_fields()
        self._poll()  # The host may have come or gone while a question was open.
        try:
            outcome = self._pending.change(key, text)
        except (ConfigError, RunError) as error:
            outcome = ChangeStatus(key, text, str(error))
        if outcome:
            self._report(outcome)
        self._poll()
        self._show()

    @on(Input.Submitted, "#find")
    def _close_fields(self) -> None:
        super()._close_fields()
        self._news = None
        self._show_meaning()

    @on(Menu.Moved)
    def _moved(self) -> None:
        self._news = None
        self._show_meaning()
        self.refresh_bindings()

    def _report(self, outcome: ChangeStatus) -> None:
        if outcome.refusal:
            self._unsent[outcome.key] = outcome.value
        if not self._editing:
            self._news = _verdict(outcome, live=self._pending.follower.alive)

    def _poll(self) -> None:
        pending = self._pending
        outcomes = pending.catch_up()
        for outcome in outcomes:
            self._report(outcome)
        if outcomes or self._shown != (pending.config, pending.follower.state, pending.history):
            self._show()

    def _show(self, *, from_top: bool = False) -> None:
        pending, search = self._pending, one_line(self._finder.value)
        self._shown = (pending.config, pending.follower.state, pending.history)
        self._list(pending.settings(), _row_line, from_top)
        notes = (
            one_line(pending.follower.run.name),
            pending.follower.state.replace("budget", "out of budget"),
            "read-only" if self._readonly else "",
            search and f"with {search}",
        )
        retitle(self._pane, title("Settings", *notes))
        self._changes.update(_history(pending.history[:_MOST_CHANGES]), layout=False)
        self._show_meaning()
        self.refresh_bindings()

    def _show_meaning(self) -> None:
        row = self._menu.selected
        # The news comes first, since a short pane may have no room for all.
        parts = [self._news or _effect(self._pending, row)]
        if row:
            parts.append(_meaning_lines(self._doc(row.key)))
        elif self._finder.value:
            parts = [Content("No setting matches. Esc shows them all again.")]
        retitle(self._meaning, title(one_line(row.key) if row else "No settings"))
        self._meaning.update(Content("\n").join(parts), layout=False)

    def _doc(self, key: str) -> FieldDoc:
        config = self._pending.config
        return (field_docs(config) if config else {}).get(key, FieldDoc())


def _row_line(row: Setting, width: int) -> Content:
    changed = row.value != row.first
    key = Content(f"{'*' if changed else ' '} {one_line(row.key)} ")
    value = Content.styled(one_line(row.value), "$accent" if changed else "")
    if row.asked is not None:
        note = Content.styled(f"  → {one_line(row.asked)}, waiting for the run", "$warning")
    else:
        note = Content.styled(f"  began as {one_line(row.first)}" if changed else "", MUTED)
    key = key.truncate(max(key.cell_length, min(36, width // 2)), pad=True)
    if row.changeable:
        return key + value + note
    fixed = (key + value).truncate(width - 7, ellipsis=True, pad=True)
    return (fixed + "  fixed").stylize(MUTED)


def _meaning_lines(meaning: FieldDoc) -> Content:
    choices = f"One of: {', '.join(meaning.choices)}." if meaning.choices else ""
    parts = (Content(meaning.words.replace("`", "")), Content.styled(choices, MUTED))
    return Content(" ").join(filter(None, parts))


def _effect(pending: PendingSettings, row: Setting | None) -> Content:
    """What changing this setting would take."""
    if pending.obstacle or row is None:
        return Content.styled(one_line(pending.obstacle), "$warning")
    if not row.changeable:
        words = "Fixed: it shapes what the run has saved. Start a new run to change it."
    elif not pending.follower.alive:
        words = "A change is stored now, and holds when the run is resumed."
    elif pending.follower.state == "queued":
        words = "A change holds once the run's turn comes."
    elif row.in_place:
        words = "A change holds at once, while the run goes on."
    else:
        words = "For a change the run saves, loads its trainer anew, and goes on."
    return Content.styled(words, MUTED)


def _problem(text: str) -> Content:
    return Content.assemble(REFUSED, " ", (one_line(text), "$error"))


def _caution(dangers: Sequence[str]) -> Content:
    if dangers:
        return Content.styled(f"! {' '.join(dangers)}", "$warning")
    return Content.assemble(KEPT, " Enter makes the change. Esc leaves it as it is.")


def _verdict(outcome: ChangeStatus, *, live: bool) -> Content:
    if outcome.refusal:
        return _problem(f"{outcome.key} was not changed: {outcome.refusal}")
    then = "" if live else " Go back and press r to resume."
    return Content.assemble(KEPT, " ", one_line(f"{outcome.key} is now {outcome.value}.{then}"))


def _history(lines: Sequence[LogLine]) -> Content:
    if not lines:
        return Content.styled("None lately. The run's log keeps every change.", MUTED)
    return Content("\n").join(
        Content.assemble(
            (time.strftime("%H:%M:%S  ", time.localtime(line.time)), MUTED),
            (one_line(line.text), "$warning" if line.level != "info" else ""),
        )
        for line in lines
    )
