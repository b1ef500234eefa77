"""A run's settings, which a person may change while it trains."""

from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical
from textual.content import Content
from textual.widgets import Input, Static

from coachbox.configs import ConfigError
from coachbox.runlog import Follower, RunError
from coachbox.tui.home.cursor import LineInput, Menu
from coachbox.tui.shell.timers import beat
from coachbox.tui.steering import wording
from coachbox.tui.steering.field_docs import FieldDoc, meanings_of
from coachbox.tui.steering.pending_settings import ChangeStatus, PendingSettings, Setting
from coachbox.tui.widgets.confirm import Question
from coachbox.tui.widgets.sheet import Sheet
from coachbox.tui.widgets.words import one_line, retitle, title

_POLL_SECONDS = 0.2
_MOST_CHANGES = 60


class SettingList(Menu[Setting]):
    def describe(self, row: Setting, width: int) -> Content:
        return wording.row_line(row, width)


class SettingsScreen(Sheet):
    """A value is checked as it is typed, and shown as the run's only once the run has it."""

    AUTO_FOCUS = "SettingList"
    DEFAULT_CSS = """
    SettingsScreen {
        & #words { height: auto; }
        & Static.pane { padding: 0 1; }
        & #meaning { height: 6; }
        & #changes { height: 4; text-wrap: nowrap; text-overflow: ellipsis; }
        &.-wide {
            & Container { layout: horizontal; }
            & #words { width: 1fr; height: 100%; margin-left: 2; }
            & #meaning { height: 10; }
            & #changes { height: 1fr; text-wrap: wrap; }
        }
    }
    """
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (130, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "edit", "Change", tooltip="Type another value for this setting"),
        Binding("u", "undo", "Put back", tooltip="Offer the value that the run began with"),
        Binding("slash", "find", "Find", tooltip="A setting, by its key or its meaning"),
        Binding("escape", "back", "Back"),
        Binding("comma", "dismiss", "Back", show=False),
    ]

    def __init__(self, follower: Follower, *, readonly: bool) -> None:
        super().__init__()
        self._desk, self._readonly = PendingSettings(follower, readonly=readonly), readonly
        self._list, self._value, self._finder = (
            SettingList(),
            LineInput("value"),
            LineInput("find"),
        )
        self._pane = Vertical(self._list, self._value, self._finder, classes="pane")
        self._meaning = Static(id="meaning", classes="pane")
        self._changes = Static(id="changes", classes="pane")
        self._editing = ""
        self._unsent: dict[str, str] = {}
        """By key, what was typed and then refused."""
        self._news: Content | None = None
        """About what is being typed, or the last change. It lasts until the cursor moves."""
        self._shown: object = None

    def body(self) -> ComposeResult:
        with Container():
            yield self._pane
            yield Vertical(self._meaning, self._changes, id="words")

    def on_mount(self) -> None:
        self._changes.border_title = title("Changes")
        self._show()
        beat(self, _POLL_SECONDS, self._poll)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action not in ("edit", "undo"):
            return True
        row = self._list.selected
        if self._desk.obstacle or row is None or not row.changeable:
            return False
        return action == "edit" or row.value != row.first

    def action_edit(self) -> None:
        if row := self._list.selected:
            self._edit(row.key, self._unsent.get(row.key, row.asked or row.value))

    def action_undo(self) -> None:
        if row := self._list.selected:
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
        self._close_prompts()

    def _edit(self, key: str, text: str) -> None:
        self._editing = key
        self._value.open(title(one_line(key), "its new value"), text)
        self._check()

    @on(Input.Changed, "#value")
    def _check(self) -> list[str] | None:
        """The dangers of what is typed, or None if it won't do."""
        dangers = None
        if self._editing:
            try:
                dangers = self._desk.dangers_of(self._editing, self._value.value)
                self._news = wording.caution(dangers)
            except ConfigError as error:
                self._news = wording.problem(str(error))
            self._show_meaning()
        return dangers

    @on(Input.Submitted, "#value")
    def _submit(self) -> None:
        key, text, dangers = self._editing, self._value.value, self._check()

        def change_if(agreed: bool | None) -> None:
            if agreed:
                self._change(key, text)

        if dangers:
            question = one_line(f"Change {key} to {text}?")
            self.app.push_screen(Question(question, " ".join(dangers)), change_if)
        else:
            change_if(dangers is not None)

    def _change(self, key: str, text: str) -> None:
        self._unsent.pop(key, None)
        self._close_prompts()
        self._poll()  # The host may have come or gone while a question was open.
        try:
            outcome = self._desk.change(key, text)
        except (ConfigError, RunError) as error:
            outcome = ChangeStatus(key, text, str(error))
        if outcome:
            self._hear(outcome)
        self._poll()
        self._show()

    @on(Input.Changed, "#find")
    def _search(self) -> None:
        self._show(from_top=bool(self._finder.value))

    @on(Input.Submitted, "#find")
    def _close_prompts(self) -> None:
        self._editing, self._news = "", None
        self.set_focus(self._list)
        self._value.display = self._finder.display = False
        self._show_meaning()

    @on(Input.Blurred)
    def _clicked_away(self) -> None:
        if self.focused is self._list and (self._value.display or self._finder.display):
            self._close_prompts()

    @on(Menu.Moved)
    def _moved(self) -> None:
        self._news = None
        self._show_meaning()
        self.refresh_bindings()

    def _hear(self, outcome: ChangeStatus) -> None:
        if outcome.refusal:
            self._unsent[outcome.key] = outcome.value
        if not self._editing:
            self._news = wording.verdict(outcome, live=self._desk.follower.alive)

    def _poll(self) -> None:
        desk = self._desk
        outcomes = desk.catch_up()
        for outcome in outcomes:
            self._hear(outcome)
        if outcomes or self._shown != (desk.config, desk.follower.state, desk.history):
            self._show()

    def _show(self, *, from_top: bool = False) -> None:
        desk, words = self._desk, self._finder.value.casefold().split()
        self._shown = (desk.config, desk.follower.state, desk.history)
        rows = desk.settings()
        if words:
            told = {row: f"{row.key} {self._meaning_of(row).words}".casefold() for row in rows}
            rows = [row for row in rows if all(word in told[row] for word in words)]
            rows.sort(key=lambda row: not all(word in row.key for word in words))
        key = self._list.selected.key if self._list.selected and not from_top else None
        self._list.set_rows(rows, next((n for n, row in enumerate(rows) if row.key == key), 0))
        notes = (
            one_line(desk.follower.run.name),
            desk.follower.state.replace("budget", "out of budget"),
            "read-only" * self._readonly,
        )
        found = f"with {one_line(self._finder.value)}" if words else ""
        retitle(self._pane, title("Settings", *notes, found))
        self._changes.update(wording.history(desk.history[:_MOST_CHANGES]), layout=False)
        self._show_meaning()
        self.refresh_bindings()

    def _show_meaning(self) -> None:
        row = self._list.selected
        # The news comes first, since a short pane may have no room for all.
        parts = [self._news or wording.effect(self._desk, row)]
        if row:
            parts.append(wording.meaning_lines(self._meaning_of(row)))
        elif self._finder.value:
            parts = [Content("No setting matches. Esc shows them all again.")]
        retitle(self._meaning, title(one_line(row.key) if row else "No settings"))
        self._meaning.update(Content("\n").join(parts), layout=False)

    def _meaning_of(self, row: Setting) -> FieldDoc:
        config = self._desk.config
        return (meanings_of(config) if config else {}).get(row.key, FieldDoc())
