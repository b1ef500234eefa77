"""A list with a cursor over a window, which it fills between keys, and its status line."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Size
from textual.message import Message

from coachbox.runlog.reading.formatting import counted
from coachbox.tui.logs.filters import Filter
from coachbox.tui.logs.sources import LogEntry, LogSource
from coachbox.tui.logs.text.pager import TextCanvas
from coachbox.tui.logs.text.pattern import Pattern, SlowPatternError
from coachbox.tui.logs.text.typeset import clock, fit, wrapped
from coachbox.tui.logs.window import Place, Window
from coachbox.tui.widgets.words import KEY, MUTED

REACH = 200
RANGE_REACH = 1999
_SLICE_SECONDS = 0.005
_BACKLOG = 4 * 2**20


class EntryList(TextCanvas, can_focus=True):
    """A list of log entries with a cursor, which stays on the newest while it follows."""

    BINDINGS = [
        Binding("up,k", "move(-1)", "Older", show=False),
        Binding("down,j", "move(1)", "Newer", show=False),
        Binding("pageup", "turn(-1)", "Page up", show=False),
        Binding("pagedown,space", "turn(1)", "Page down", show=False),
        Binding("home,g", "first", "To the start", show=False),
        Binding("end,G", "last", "To the end, and follow", show=False),
        Binding("f", "follow", "Follow, or stop following", show=False),
        *(
            Binding(str(n), f"jump({n / 10})", "To 10%, 20%… of the way", False, "1-9")
            for n in range(1, 10)
        ),
    ]

    class Changed(Message):
        """The cursor, the entries or the state of the search has changed."""

    def __init__(
        self,
        describe: Callable[[LogEntry, int, Pattern], list[Content]],
        heading: Callable[[int], Content] | None,
        when_empty: Callable[[], str],
    ) -> None:
        super().__init__(classes="pane")
        self._describe, self._heading, self._when_empty = describe, heading, when_empty
        self._sources: Sequence[LogSource] = ()
        self._filter = Filter()
        self.window = Window((), self._filter.apply, "end")
        self.following = True
        self.searching = False
        self.problem = ""
        self._opened_at: Place = "end"
        self.range_from: int | None = None
        self._cursor = 0
        self._y = 0
        """The row at which the cursor's entry starts."""
        self._numbers_shown: list[int | None] = []
        self._described = lru_cache(2 * REACH)(self._describe_entry)
        self._reported: object = None

    @property
    def cursor(self) -> int:
        held = self.window.numbers
        last = held.stop - 1
        return last if self.following else min(max(self._cursor, held.start), last)

    @property
    def entry(self) -> LogEntry | None:
        return self.window[self.cursor] if self.window.numbers else None

    @property
    def selected(self) -> range:
        """The numbers of the range, or only the cursor's."""
        ends = (self.cursor, self.cursor if self.range_from is None else self.range_from)
        return range(min(ends), max(ends) + 1) if self.window.numbers else range(0)

    @property
    def range_is_full(self) -> bool:
        return len(self.selected) > RANGE_REACH

    @property
    def place(self) -> Place:
        return "end" if self.following else self.entry or self._opened_at

    def on_mount(self) -> None:
        self._search_timer = self.set_interval(2 * _SLICE_SECONDS, self._fill, pause=True)

    def open(self, sources: Sequence[LogSource], wanted: Filter, place: Place) -> None:
        self._sources, self._filter, self._opened_at = sources, wanted, place
        self.following, self._cursor, self.range_from, self.problem = place == "end", 0, None, ""
        self._described.cache_clear()
        try:
            self.window = Window(sources, wanted.apply, place)
        except OSError as error:
            self._fail(error)
        self._fill()

    def poll(self) -> None:
        """Take in what has been written since the last poll."""
        try:
            grown = None if self.problem else self.window.notice_growth()
        except OSError:
            grown = None
        if grown is None or (self.following and grown > _BACKLOG):
            self.open(self._sources, self._filter, "end")
        else:
            self._fill()

    def hold(self) -> None:
        """Stop following, so that the cursor stays on its entry."""
        self._put(self.cursor)

    def restyle(self) -> None:
        """Draw every entry anew."""
        self._described.cache_clear()
        self.redraw()

    def toggle_range(self) -> None:
        self.range_from = self.cursor if self.range_from is None and self.entry else None
        self.hold()

    def action_move(self, entries: int) -> None:
        held, was = self.window.numbers, self.cursor
        if not held or (self.following and entries > 0):
            return
        number = min(max(was + entries, held.start), held.stop - 1)
        passed = range(min(was, number), max(was, number))[: self.size.height]
        self._y += sum(len(self._rows_of(n)) for n in passed) * (1 if entries > 0 else -1)
        self._put(number)

    def action_turn(self, direction: int) -> None:
        if not self.window.numbers or (self.following and direction > 0):
            return
        number, rows = self.cursor, 0
        while number + direction in self.window.numbers:
            rows += len(self._rows_of(number + min(0, direction)))
            if rows >= self.size.height - 1 and number != self.cursor:
                break
            number += direction
        self._put(number)

    def action_first(self) -> None:
        if self.range_from is None and not self.window.at_start:
            self.open(self._sources, self._filter, "start")
        else:
            self._put(self.window.numbers.start)

    def action_last(self) -> None:
        if self.range_from is not None:
            self._y = self.size.height
            self._put(self.window.numbers.stop - 1)
        elif self.window.at_end:
            self.following = True
            self._fill()
        else:
            self.open(self._sources, self._filter, "end")

    def action_jump(self, share: float) -> None:
        held = self.window.numbers
        self.range_from, self._y = None, self.size.height // 2
        if not self.window.holds_all:
            self.open(self._sources, self._filter, share)
        elif held:
            self._put(held[int(share * len(held))])

    def action_follow(self) -> None:
        if self.following:
            self.hold()
        else:
            self.range_from = None
            self.action_last()

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-3)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(3)

    def on_click(self, event: events.Click) -> None:
        at = event.get_content_offset(self)
        shown = self._numbers_shown
        if at is not None and at.y < len(shown) and (number := shown[at.y]) is not None:
            self.action_move(number - self.cursor)

    def rows(self, width: int, height: int) -> Sequence[Content]:
        head = [self._heading(width - 1).pad_left(1)] if self._heading else []
        if not self.window.numbers:
            self._numbers_shown = []
            words = self.problem or ("Searching…" if self.searching else self._when_empty())
            return [Content(), *wrapped(words, width - 1, MUTED)]
        height, cursor = height - len(head), self.cursor
        below, above = self._gather(cursor, 1, height), self._gather(cursor - 1, -1, height)
        lowest = max(0, height - len(self._rows_of(cursor)))
        y = lowest if self.following else max(min(self._y, lowest), height - len(below), 0)
        self._y = min(y, len(above))
        shown = (above[: self._y][::-1] + below)[:height]
        self._numbers_shown = [*(None for _ in head), *(number for number, _ in shown)]
        selected, ranging = self.selected, self.range_from is not None
        rows = []
        for at, (number, line) in enumerate(shown):
            mark = "▸" if at == self._y else "│" if ranging and number in selected else " "
            row = Content.assemble((mark, KEY), line)
            if number in selected:
                row = row.truncate(width, pad=True).stylize_before("on $panel")
            rows.append(row)
        return head + rows

    def _gather(self, number: int, direction: int, rows: int) -> list[tuple[int, Content]]:
        gathered: list[tuple[int, Content]] = []
        while number in self.window.numbers and len(gathered) < rows:
            gathered += [(number, line) for line in self._rows_of(number)[::direction]]
            number += direction
        return gathered

    def _rows_of(self, number: int) -> list[Content]:
        return self._described(number, self.size.width - 1)

    def _describe_entry(self, number: int, width: int) -> list[Content]:
        return self._describe(self.window[number], width, self._filter.pattern)

    def _put(self, number: int) -> None:
        if self.range_from is not None:
            number = min(max(number, self.range_from - RANGE_REACH), self.range_from + RANGE_REACH)
        self.following, self._cursor = False, number
        self._fill()

    def _fill(self) -> None:
        if not self.screen.is_current:  # The next poll takes it up again.
            self._search_timer.pause()
            return
        # A range stays in the window, since the window then keeps to where it began.
        centre, reach = (self.range_from, RANGE_REACH)
        if centre is None:
            centre, reach = None if self.following else self._cursor, REACH
        try:
            self.searching = not self.window.surround(centre, reach, _SLICE_SECONDS)
        except SlowPatternError:
            self.open(self._sources, self._filter, self.place)
            return
        except OSError as error:
            self._fail(error)
        (self._search_timer.resume if self.searching else self._search_timer.pause)()
        window = self.window
        progress = round(window.searched * 20) if self.searching else None
        state = (window, window.numbers, self.selected, self.range_from, self.following, progress)
        if state != self._reported or not window.numbers:
            self.redraw()
        if state != self._reported:
            self._reported = state
            self.post_message(self.Changed())

    def _fail(self, error: OSError) -> None:
        self.window, self.searching = Window((), self._filter.apply, "end"), False
        self.range_from = None
        self.problem = f"Can't read the run's files: {error.strerror}. Trying again."


def status_line(
    size: Size, mode: tuple[str, str], remark: tuple[str, str], entries: EntryList, noun: str
) -> list[Content]:
    """The line under the list. `mode` and `remark` are each a text and a style."""
    (words, style), entry, place = remark, entries.entry, _place(entries, noun)
    date = clock(entry.time, "%Y-%m-%d") if entry and entry.time is not None else ""
    room, right = size.width - len(mode[0]) - 2, f"  {date}  {place}"
    if len(words) + len(right) > room:
        right = f"  {place}"
    return [Content.assemble(mode, "  ", (fit(words, room - len(right)), style), (right, MUTED))]


def _place(entries: EntryList, noun: str) -> str:
    window, entry = entries.window, entries.entry
    if entries.searching:
        return f"searched {window.searched:.0%}"
    if not entry:
        return ""
    if window.holds_all:
        number = window.numbers.index(entries.cursor) + 1
        return f"{number:,} of {counted(len(window.numbers), noun)}"
    return f"{window.share_before(entry):.0%} through"
