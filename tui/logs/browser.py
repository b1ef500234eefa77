"""What the log's screen and the calls' screen share: a list, a reader, filters and copying."""

import copy
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import Input, Label

from coachbox.runlog import Follower
from coachbox.runlog.reading.formatting import counted
from coachbox.runlog.records.events import Level
from coachbox.runlog.records.team import Team
from coachbox.tui.logs.copying import Excerpt, SaveAs, excerpt_of, excerpt_of_list, to_clipboard
from coachbox.tui.logs.entries import EntryList, status_line
from coachbox.tui.logs.filters import Filter
from coachbox.tui.logs.picker import NamePicker
from coachbox.tui.logs.reader import EntryReader
from coachbox.tui.logs.sources import LogSource
from coachbox.tui.logs.text.pager import TextCanvas
from coachbox.tui.logs.text.pattern import MAX_LENGTH, Pattern
from coachbox.tui.logs.window import Place
from coachbox.tui.logs.wording import Document, document_of
from coachbox.tui.shell.timers import poll_while_open
from coachbox.tui.widgets.lines import Lines, cycled
from coachbox.tui.widgets.sheet import Sheet
from coachbox.tui.widgets.words import KEY, MUTED, one_line, retitle, tell, title

_POLL_SECONDS = 0.5
_CELLS_PER_POLL = 4000
"""The cells that a poll may repaint on average, so that a busy run floods no slow link."""


class Browser(Sheet):
    """A list of entries and a reader, which replaces the list or stands beside it."""

    DEFAULT_CSS = """
    Browser {
        & #panes { height: 1fr; padding: 0 1; }
        & EntryReader, &.-reading EntryList { display: none; }
        &.-reading EntryReader, &.-beside EntryReader, &.-beside EntryList { display: block; }
        &.-beside EntryReader { margin-left: 2; }
        & #status { height: 1; padding: 0 1; background: $surface; }
        & #find { display: none; height: 1; padding: 0 1; background: $panel; }
        &.-finding #find { display: block; }
        & #find Label { color: $accent; text-style: bold; margin-right: 1; }
        & #find Input, & #find Input:focus {
            width: 1fr;
            background: $panel;
            background-tint: transparent;
        }
    }
    """
    AUTO_FOCUS = "EntryList"
    ALLOW_IN_MAXIMIZED_VIEW = "#find, #status, Footer"
    BINDINGS = [
        # With priority, the letters that are typed ahead reach the pattern and are not commands.
        Binding("slash", "find", "Find", tooltip="List only what matches", priority=True),
        Binding("c", "clear", "Clear the filters", show=False),
        Binding("left", "part(-1)", "Previous part", show=False),
        Binding("right", "part(1)", "Part", key_display="←→", tooltip="Next part of the call"),
        Binding("left_square_bracket", "step(-1)", "Read the one before", show=False),
        Binding("right_square_bracket", "step(1)", "Read the one after", show=False),
        Binding("y", "copy", "Copy", tooltip="The line, the range or the chosen part of a call"),
        Binding("Y", "copy(True)", "Copy all its parts", show=False),
        Binding("w", "write", "Write it to a file", show=False),
        Binding("W", "write(True)", "Write all its parts to a file", show=False),
    ]
    NOUN: ClassVar[str]
    LEVEL_WORDS: ClassVar[dict[Level, str]]
    """The levels that `l` turns through, each with its words in the title."""

    def __init__(self, follower: Follower, entries: EntryList) -> None:
        super().__init__()
        self.follower = copy.copy(follower)
        self.filter = Filter()
        self.entries, self.reader = entries, EntryReader(classes="pane")
        self._status = Lines(id="status")
        hint = "text or a regular expression"
        self._input = Input(placeholder=hint, max_length=MAX_LENGTH, compact=True)
        self._input.cursor_blink = False
        self._before_finding: tuple[Filter, Place] = (self.filter, "end")
        self._in_reader: object = None
        self._cells_paid = 0
        self._team: Team | None = None
        self.has_agents = self._names_agents()

    def sources(self) -> Sequence[LogSource]:
        raise NotImplementedError

    def heading(self) -> str:
        raise NotImplementedError

    def note(self) -> str:
        """Something for the status line that the user should know."""
        return ""

    @property
    def reading(self) -> bool:
        """Whether the reader is in view."""
        return self.has_class("-reading") or self.has_class("-beside")

    def body(self) -> ComposeResult:
        yield Horizontal(self.entries, self.reader, id="panes")
        yield Horizontal(Label("Find"), self._input, id="find")
        yield self._status

    def on_mount(self) -> None:
        self.refilter(self.filter, "end")
        self.on_entry_list_changed()
        poll_while_open(self, _POLL_SECONDS, self._tick)

    def refilter(self, wanted: Filter, place: Place | None = None) -> None:
        """Apply a filter, and list what passes it from `place` or from the cursor."""
        self.filter = wanted
        notes = (
            self.LEVEL_WORDS[wanted.level],
            wanted.role and f"role {wanted.role}",
            wanted.agent and f"agent {wanted.agent}",
            wanted.pattern.text and f"/{wanted.pattern.text}/",
            "(c clears)" if wanted else "",
        )
        retitle(self.entries, title(self.heading(), *(one_line(note or "") for note in notes)))
        self.entries.open(self.sources(), wanted, place or self.entries.place)

    def poll(self) -> None:
        if not self.has_agents and self._names_agents():
            self.has_agents = True
            self.entries.restyle()
            self.refresh_bindings()
        self.entries.poll()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if self.has_class("-finding"):
            return action == "back"
        if action == "part":
            return self.reading and len(self.reader.document.parts) > 1
        if action in ("copy", "write") and parameters:
            return self.reading
        if action == "step":
            return self.has_class("-reading")
        if action == "agent" and not self.has_agents:
            return False
        if action in ("find", "clear", "agent", "role", "level", "host_log", "range", "open"):
            return not self.has_class("-reading")
        return True

    def on_entry_list_changed(self) -> None:
        entry, pattern = self.entries.entry, self.filter.pattern
        if self.reading and (entry, pattern) != self._in_reader:
            self._in_reader = (entry, pattern)
            had_parts = self.check_action("part", ())
            self.reader.show(document_of(entry) if entry else Document("Call", (), ()), pattern)
            if self.check_action("part", ()) != had_parts:
                self.refresh_bindings()
        self._status.draw(status_line, self._mode(), self._remark(), self.entries, self.NOUN)

    def on_descendant_focus(self) -> None:
        """Follow the focus, so that Tab and a click change panes as Enter and Esc do."""
        if self.focused is not self._input and self.has_class("-finding"):
            self._set_finding(False)
        if (self.focused is self.reader) != self.has_class("-reading") and self.reading:
            self.set_reading(self.focused is self.reader)

    def set_reading(self, reading: bool) -> None:
        if reading:
            self.entries.hold()
        self.set_class(reading, "-reading")
        pane = self.reader if reading else self.entries
        if self.maximized:
            self.maximized = pane
        self.on_entry_list_changed()
        self.set_focus(pane)
        self.refresh_bindings()

    def action_open(self) -> None:
        if self.entries.entry:
            self.set_reading(True)

    def action_back(self) -> None:
        if self.has_class("-finding"):
            self.on_input_submitted()
            self.refilter(*self._before_finding)
        elif self.has_class("-reading"):
            self.set_reading(False)
        elif self.entries.range_from is not None:
            self.entries.toggle_range()
        else:
            self.dismiss()

    def action_find(self) -> None:
        self._before_finding = (self.filter, self.entries.place)
        self._input.value = self.filter.pattern.text
        self._set_finding(True)
        self.set_focus(self._input)

    def on_input_changed(self, event: Input.Changed) -> None:
        # Keys that were typed ahead make all but the last of these stale.
        if self.has_class("-finding") and event.value == self._input.value:
            self._use_pattern()

    def on_input_submitted(self) -> None:
        self._use_pattern()
        self._set_finding(False)
        self.set_focus(self.entries)

    def action_clear(self) -> None:
        self.refilter(Filter())

    def action_level(self) -> None:
        level = cycled(list(self.LEVEL_WORDS), self.filter.level)
        self.refilter(replace(self.filter, level=level))

    def action_agent(self) -> None:
        self._team = self.follower.new_team() or self._team
        names = [agent.name for agent in self._team.agents] if self._team else []
        self.pick("agent", list(dict.fromkeys([*names, *self.follower.view.usage_by_agent])))

    def pick(self, noun: str, names: Sequence[str]) -> None:
        """Let the user set the filter's `agent` or `role`."""

        def use(name: str) -> None:
            self.refilter(replace(self.filter, **{noun: name or None}))  # type: ignore[arg-type]

        if names:
            NamePicker(noun, names, getattr(self.filter, noun)).choose(use)
        else:
            tell(self, f"This run has named no {noun}s.")

    def action_part(self, step: int) -> None:
        self.reader.choose(step)

    def action_step(self, step: int) -> None:
        self.entries.action_move(step)

    def action_copy(self, whole: bool = False) -> None:
        if chosen := self._chosen(whole):
            self.run_worker(to_clipboard(self, chosen, "W" if whole else "w"))

    def action_write(self, whole: bool = False) -> None:
        if chosen := self._chosen(whole):
            self.app.push_screen(SaveAs(chosen, self.follower.run.name))

    def _chosen(self, whole: bool) -> Excerpt | None:
        entries = self.entries
        if self.reading:
            excerpt = excerpt_of(self.reader.document, None if whole else self.reader.part)
        else:
            excerpt = excerpt_of_list([entries.window[number] for number in entries.selected])
        if not excerpt.text:
            tell(self, "There is no text here to take.")
        return excerpt if excerpt.text else None

    def _mode(self) -> tuple[str, str]:
        if self.entries.range_from is not None:
            return f"{counted(len(self.entries.selected), self.NOUN)} selected", KEY
        if not self.entries.following:
            return "○ Held", "bold"
        return ("● Following", "$success") if self.follower.alive else ("At the end", "bold")

    def _remark(self) -> tuple[str, str]:
        entries, pattern = self.entries, self.filter.pattern
        if pattern.problem:
            return f"! Taken as text: {pattern.problem}", "$warning"
        if self.has_class("-finding"):
            return "Enter keeps the pattern, and Esc drops it", MUTED
        if self.has_class("-reading"):
            matches = "n next match  " if pattern else ""
            return f"{matches}[ ] other {self.NOUN}s  w to a file", MUTED
        if entries.range_from is not None:
            full = "the most there can be; " if entries.range_is_full else ""
            return f"{full}y copies, w writes a file", MUTED
        if note := self.note():
            return note, "$warning"
        if self.follower.alive and not entries.following:
            return "End follows", MUTED
        return f"{one_line(self.follower.run.name)} · {self.follower.state}", MUTED

    def _names_agents(self) -> bool:
        return bool(self.follower.view.usage_by_agent) or os.path.lexists(self.follower.run.team)

    def _set_finding(self, finding: bool) -> None:
        self.set_class(finding, "-finding")
        self.on_entry_list_changed()

    def _use_pattern(self) -> None:
        if (text := self._input.value) != self.filter.pattern.text:
            self.refilter(replace(self.filter, pattern=Pattern(text)), self._before_finding[1])

    def _tick(self) -> None:
        if not self.is_current:
            return
        drawn = sum(canvas.cells_drawn for canvas in self.query(TextCanvas))
        self._cells_paid = min(drawn, max(self._cells_paid, drawn - 12_000) + _CELLS_PER_POLL)
        if self._cells_paid == drawn:
            with suppress(OSError):  # The list reports the error.
                self.follower.catch_up()
            self.poll()
            self.on_entry_list_changed()
