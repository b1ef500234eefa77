"""A card game's table with its panes, and the keys that look at it without changing it."""

from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.content import Content
from textual.events import Click, Resize
from textual.geometry import Region
from textual.reactive import reactive
from textual.widget import Widget

from coachbox.runlog.records.play import TableFrame
from coachbox.runlog.records.tabletop import Choice, Spot, ZoneName
from coachbox.tui.cardgame.cards import Highlight
from coachbox.tui.cardgame.layout import (
    BOXES_HEIGHT,
    COMPACT_HEIGHT,
    PILES,
    TableLayout,
    drawn_spot,
)
from coachbox.tui.cardgame.panes import CardPane, choice_lines, latest_log
from coachbox.tui.cardgame.sheets import Graveyards, WholeLog
from coachbox.tui.widgets.key_bar import Hint
from coachbox.tui.widgets.lines import Lines, cycled
from coachbox.tui.widgets.words import one_line, retitle, title, titled

_WIDE = 120
_PANES_HEIGHT = 11


class TableWidget(Widget):
    """The table itself, with the viewer's half at the bottom."""

    DEFAULT_CSS = "TableWidget { text-wrap: nowrap; text-overflow: clip; }"
    ALLOW_SELECT = False

    frame: reactive[TableFrame | None] = reactive(None)
    highlights: reactive[dict[Spot, Highlight]] = reactive(dict)

    @property
    def regions(self) -> dict[Spot, Region]:
        return layout.regions if (layout := self._laid_out()) else {}

    def beside(self, spot: Spot, key: str) -> Spot:
        """The spot that an arrow key leads to. Rows wrap around."""
        regions = self.regions
        if spot not in regions:
            return next(reversed(regions), spot)
        here = regions[spot]
        if key in ("left", "right"):
            row = [one for one, region in regions.items() if region.y == here.y]
            return cycled(row, spot, 1 if key == "right" else -1)
        tops = sorted({region.y for region in regions.values()})
        top = cycled(tops, here.y, 1 if key == "down" else -1)
        row = [one for one, region in regions.items() if region.y == top]
        return min(row, key=lambda one: abs(regions[one].center[0] - here.center[0]))

    def render(self) -> Content:
        return Content("\n").join(layout.lines if (layout := self._laid_out()) else [])

    def _laid_out(self) -> TableLayout | None:
        if (frame := self.frame) is None or not self.size:
            return None
        return TableLayout(frame.table, frame.names, frame.near, self.size, self.highlights)


class TableView(Container):
    """The table and its panes, which go under it or, on a wide screen, beside it."""

    DEFAULT_CSS = f"""
    TableView {{
        height: 1fr;
        & TableWidget {{ height: {COMPACT_HEIGHT}; }}
        & #panes {{ height: 1fr; layout: horizontal; padding: 0 1; }}
        & #choices {{ width: 1fr; height: 100%; }}
        & #reading {{ width: 1fr; margin-left: 2; }}
        & #log {{ height: 1fr; }}
        &.-tall TableWidget {{ height: 1fr; }}
        &.-tall #panes {{ height: 28%; min-height: {_PANES_HEIGHT}; }}
        &.-wide {{
            layout: horizontal;
            & TableWidget {{ width: 1fr; height: 100%; }}
            & #panes {{ width: 30%; min-width: 38; height: 100%; layout: vertical; }}
            & #choices {{ height: 40%; }}
            & #reading {{ height: 1fr; margin-left: 0; }}
        }}
        &.-wide.-tall #choices, &.-wide.-tall CardPane {{ margin-bottom: 1; }}
        &.-wide.-tall CardPane {{ min-height: 7; }}
    }}
    """

    def __init__(self) -> None:
        super().__init__()
        self.cursor: Spot | None = None
        """Where the person is looking, if not at a choice."""
        self._table, self._choices = TableWidget(), Lines(id="choices", classes="pane")
        self._card, self._log = CardPane(), titled(Lines(id="log", classes="pane"), "Log")
        self._choice: Choice | None = None

    def compose(self) -> ComposeResult:
        yield self._table
        with Container(id="panes"):
            yield self._choices
            yield Vertical(self._card, self._log, id="reading")

    def on_resize(self, event: Resize) -> None:
        self.set_class(event.size.width >= _WIDE, "-wide")
        self.set_class(event.size.height >= BOXES_HEIGHT + _PANES_HEIGHT, "-tall")

    def show(
        self, frame: TableFrame, choice: Choice | None, read: int, *, keyed: bool, idle: str = ""
    ) -> None:
        """`read` log entries are old. `idle` stands in for the choices when there are none."""
        self._table.frame, self._choice, table = frame, choice, frame.table
        at = table.choices.index(choice) if choice in table.choices else None
        prompt = table.prompt if table.choices else idle
        self._choices.draw(choice_lines, prompt, table.choices, at, keyed)
        asked = None if keyed or not table.choices else table.to_move
        whose = "" if asked is None else one_line(frame.names[asked])
        retitle(self._choices, title("Result" if table.ending else "Choices", whose))
        self._log.draw(latest_log, frame, read)
        self._point()

    def look(self, key: str) -> bool:
        """Handle a key that only looks at the table, and say whether this was one."""
        if (frame := self._table.frame) is None:
            return False
        cursor = self.cursor
        if key == "g":
            self.app.push_screen(Graveyards(frame))
        elif key == "l":
            self.app.push_screen(WholeLog(frame))
        elif key in ("tab", "i") and cursor is None:
            home = Spot(seat=frame.near, zone="monster", index=0)
            self.cursor = drawn_spot((self._choice and self._choice.spot) or home)
        elif cursor is None:
            return False
        elif key in ("tab", "i", "escape"):
            self.cursor = None
        elif key in ("up", "down", "left", "right"):
            self.cursor = self._table.beside(cursor, key)
        elif key == "enter" and cursor.zone in ("graveyard", "banished"):
            self.app.push_screen(Graveyards(frame, cursor))
        else:
            return False
        self._point()
        return True

    @property
    def hints(self) -> list[Hint]:
        """This view's keys, for the key bar."""
        sheets: list[Hint] = [("g", "Graves", True), ("l", "Log", True)]
        if self.cursor:
            return [("tab", "Back", True), ("←↑↓→", "Look", True), *sheets]
        return [("tab", "Cards", True), *sheets]

    def on_click(self, event: Click) -> None:
        if (point := event.get_content_offset(self._table)) is None:
            return
        for spot, region in self._table.regions.items():
            if region.contains_point(point):
                self.cursor = spot
                self._point()

    def _point(self) -> None:
        if (frame := self._table.frame) is None:
            return
        choice, highlights = self._choice, dict[Spot, Highlight]()
        if choice and choice.target:
            highlights[choice.target] = "target"
        if focus := self.cursor or (choice.spot if choice else None):
            highlights[focus] = "focus"
        self._table.highlights = highlights
        face = choice.card if choice and not self.cursor else None
        pile = self.cursor is not None and self.cursor.zone in PILES
        self._card.show(frame, focus if focus or face else _in_action(frame), face, pile)


def _in_action(frame: TableFrame) -> Spot | None:
    """The card that is most worth reading when nothing is in focus."""
    table = frame.table
    zones: tuple[ZoneName, ...] = ("monster", "spell", "field", "graveyard")
    spots = (spot for seat in (0, 1) for zone in zones for spot in table.spots(seat, zone))
    names = {spot: face.name for spot in spots if (face := table.at(spot)) and face.name}
    latest = [*table.chain[-1:], *(entry.text for entry in table.log[:-4:-1])]
    named = (spot for words in latest for spot, name in names.items() if name in words)
    return next(named, None)
