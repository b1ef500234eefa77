"""What opens over a card game's table: its graveyards, and its whole log."""

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.events import Key
from textual.screen import ModalScreen

from coachbox.runlog.reading.formatting import counted
from coachbox.runlog.records.play import TableMoment
from coachbox.runlog.records.tabletop import Spot, ZoneName
from coachbox.tui.cardgame.cards import name_of, pointer
from coachbox.tui.cardgame.panes import CardPane, TablePane, log_lines
from coachbox.tui.widgets.key_bar import KeyBar
from coachbox.tui.widgets.words import MUTED, one_line, retitle, title

_ZONES: tuple[ZoneName, ...] = ("graveyard", "banished")


class _Sheet(ModalScreen[None]):
    DEFAULT_CSS = """
    _Sheet {
        background: $background;
        & TablePane { width: 1fr; height: 1fr; margin: 0 1; }
        & CardPane { height: 7; margin: 0 1; }
    }
    """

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


class _Pile(TablePane):
    def __init__(self, moment: TableMoment, seat: int) -> None:
        super().__init__()
        self._table = table = moment["table"]
        half = table.halves[seat]
        self.spots = [
            Spot(seat=seat, zone=zone, index=index)
            for zone in _ZONES
            for index in reversed(range(len(half.cards(zone))))
        ]
        self.at, self.active = 0, False
        name = f"Graveyard: {one_line(moment['names'][seat])}"
        retitle(self, title(name, counted(len(half.graveyard), "card")))

    def render(self) -> Content:
        height = self.size.height
        first = max(0, min(self.at - height // 2, len(self.spots) - height))
        lines = []
        for index, spot in enumerate(self.spots[first : first + height], first):
            face, here = self._table.at(spot), self.active and index == self.at
            name = name_of(face).stylize("bold" * here) if face else Content()
            aside = Content.styled("banished: " * (spot.zone == "banished"), MUTED)
            lines.append(pointer("focus" if here else "") + aside + name)
        return Content("\n").join(lines) or Content.styled(" Empty.", MUTED)


class Graveyards(_Sheet):
    """Each player's, the latest card first, and then what they have had banished."""

    def __init__(self, moment: TableMoment, opened: Spot | None = None) -> None:
        super().__init__()
        self._moment, near = moment, moment["near"]
        self._piles = [_Pile(moment, seat) for seat in (near, 1 - near)]
        self._side = int(opened.seat != near if opened else not self._piles[0].spots)
        pile = self._piles[self._side]
        zones = [spot.zone for spot in pile.spots]
        pile.at = zones.index(opened.zone) if opened and opened.zone in zones else 0

    def compose(self) -> ComposeResult:
        yield Horizontal(*self._piles)
        yield CardPane()
        yield KeyBar()

    def on_mount(self) -> None:
        keys = [("esc", "Back", True), ("↑↓", "Card", True), ("←→", "Player", True)]
        self.query_one(KeyBar).show(keys, "", focused=True)
        self._move("", 0)

    def _move(self, key: str, by: int) -> None:
        self._side ^= key in ("left", "right", "tab")
        pile = self._piles[self._side]
        pile.at = max(0, min(len(pile.spots) - 1, pile.at + by))
        for one in self._piles:
            one.active = one is pile
            one.refresh()
        self.query_one(CardPane).show(self._moment, pile.spots[pile.at] if pile.spots else None)


class _Scroll(TablePane):
    def __init__(self, moment: TableMoment) -> None:
        super().__init__()
        self._moment, self.back = moment, 0
        retitle(self, title("Log"))

    def render(self) -> Content:
        width, height = self.size
        lines = log_lines(self._moment, width)
        self.back = max(0, min(self.back, len(lines) - height))
        return Content("\n").join(lines[: len(lines) - self.back][-height:])


class WholeLog(_Sheet):
    """Opens at its end."""

    def __init__(self, moment: TableMoment) -> None:
        super().__init__()
        self._lines = _Scroll(moment)

    def compose(self) -> ComposeResult:
        yield self._lines
        yield KeyBar()

    def on_mount(self) -> None:
        keys = [("esc", "Back", True), ("↑↓ PgUp PgDn Home End", "Scroll", True)]
        self.query_one(KeyBar).show(keys, "", focused=True)

    def _move(self, key: str, by: int) -> None:
        self._lines.back = max(0, self._lines.back - by)
        self._lines.refresh()
