"""What opens over a card game's table: its graveyards, and its whole log."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.events import Key
from textual.geometry import Size
from textual.screen import ModalScreen

from coachbox.runlog.reading.formatting import counted
from coachbox.runlog.records.play import TableFrame
from coachbox.runlog.records.tabletop import Spot, ZoneName
from coachbox.tui.cardgame.cards import name_of, pointer
from coachbox.tui.cardgame.panes import CardPane, log_lines
from coachbox.tui.widgets.key_bar import Hint, KeyBar
from coachbox.tui.widgets.lines import Lines, around
from coachbox.tui.widgets.words import MUTED, one_line, titled

_ZONES: tuple[ZoneName, ...] = ("graveyard", "banished")


class _Sheet(ModalScreen[None]):
    DEFAULT_CSS = """
    _Sheet {
        background: $background;
        & Lines { width: 1fr; height: 1fr; margin: 0 1; }
        & CardPane { height: 7; margin: 0 1; }
    }
    """
    KEYS: ClassVar[list[Hint]]

    def on_mount(self) -> None:
        self.query_one(KeyBar).show([("esc", "Back", True), *self.KEYS], "")
        self._move("", 0)

    def on_key(self, event: Key) -> None:
        event.stop()
        if event.key in ("escape", "enter", "g", "l"):
            if self.is_current:
                self.dismiss()
            return
        page, far = max(1, self.size.height - 4), 100_000
        steps = {"up": -1, "down": 1, "pageup": -page, "pagedown": page, "home": -far, "end": far}
        self._move(event.key, steps.get(event.key, 0))

    def _move(self, key: str, by: int) -> None:
        raise NotImplementedError


class Graveyards(_Sheet):
    """Each player's graveyard, the latest card first, and then their banished cards."""

    KEYS = [("↑↓", "Card", True), ("←→", "Player", True)]

    def __init__(self, frame: TableFrame, opened: Spot | None = None) -> None:
        super().__init__()
        self._frame, self._seats = frame, (frame.near, 1 - frame.near)
        self._piles = [
            [spot for zone in _ZONES for spot in reversed(frame.table.spots(seat, zone))]
            for seat in self._seats
        ]
        self._side = self._seats.index(opened.seat) if opened else int(not self._piles[0])
        self._cursors = [0, 0]
        zones = [spot.zone for spot in self._piles[self._side]]
        if opened and opened.zone in zones:
            self._cursors[self._side] = zones.index(opened.zone)

    def compose(self) -> ComposeResult:
        with Horizontal():
            for seat in self._seats:
                name = f"Graveyard: {one_line(self._frame.names[seat])}"
                count = counted(len(self._frame.table.halves[seat].graveyard), "card")
                yield titled(Lines(classes="pane"), name, count)
        yield CardPane()
        yield KeyBar()

    def _move(self, key: str, by: int) -> None:
        self._side ^= key in ("left", "right", "tab")
        pile = self._piles[self._side]
        at = self._cursors[self._side] = max(0, min(len(pile) - 1, self._cursors[self._side] + by))
        for side, pane in enumerate(self.query(Lines)):
            pane.draw(self._cards, side)
        self.query_one(CardPane).show(self._frame, pile[at] if pile else None)

    def _cards(self, size: Size, side: int) -> Sequence[Content]:
        lines, at = [], self._cursors[side]
        for index, spot in enumerate(self._piles[side]):
            face, here = self._frame.table.at(spot), side == self._side and index == at
            name = name_of(face).stylize("bold" if here else "") if face else Content()
            aside = Content.styled("banished: " if spot.zone == "banished" else "", MUTED)
            lines.append(pointer("focus" if here else "") + aside + name)
        return around(lines, at, size.height) or [Content.styled(" Empty.", MUTED)]


class WholeLog(_Sheet):
    """The duel's log, which opens at its end."""

    KEYS = [("↑↓ PgUp PgDn Home End", "Scroll", True)]

    def __init__(self, frame: TableFrame) -> None:
        super().__init__()
        self._frame, self._rows_back = frame, 0

    def compose(self) -> ComposeResult:
        yield titled(Lines(classes="pane"), "Log")
        yield KeyBar()

    def _move(self, key: str, by: int) -> None:
        self._rows_back -= by
        self.query_one(Lines).draw(self._in_view)

    def _in_view(self, size: Size) -> list[Content]:
        lines = log_lines(self._frame, size.width)
        self._rows_back = max(0, min(self._rows_back, len(lines) - size.height))
        return lines[: len(lines) - self._rows_back][-size.height :]
