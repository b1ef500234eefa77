"""The table of a card game, with a cursor that can rest on anything."""

from collections.abc import Mapping
from dataclasses import dataclass

from textual.content import Content
from textual.events import Click
from textual.message import Message
from textual.widget import Widget

from coachbox.runlog.records.play import TableMoment
from coachbox.runlog.records.tabletop import Spot
from coachbox.tui.cardgame.cards import Mark
from coachbox.tui.cardgame.layout import TableLayout


class TableBoard(Widget):
    """Both halves, the viewer's at the bottom."""

    DEFAULT_CSS = "TableBoard { text-wrap: nowrap; text-overflow: clip; }"
    ALLOW_SELECT = False

    @dataclass
    class Pointed(Message):
        spot: Spot

    _moment: TableMoment | None = None
    _marks: Mapping[Spot, Mark] = {}

    def show(self, moment: TableMoment, marks: Mapping[Spot, Mark]) -> None:
        if moment is not self._moment or marks != self._marks:
            self._moment, self._marks = moment, marks
            self.refresh()

    def beside(self, spot: Spot, key: str) -> Spot:
        """Where an arrow key leads. Rows wrap around."""
        regions = layout.regions if (layout := self._laid_out()) else {}
        if spot not in regions:
            return next(reversed(regions), spot)
        here = regions[spot]
        if key in ("left", "right"):
            row = [one for one, region in regions.items() if region.y == here.y]
            return row[(row.index(spot) + (1 if key == "right" else -1)) % len(row)]
        tops = sorted({region.y for region in regions.values()})
        top = tops[(tops.index(here.y) + (1 if key == "down" else -1)) % len(tops)]
        row = [one for one, region in regions.items() if region.y == top]
        return min(row, key=lambda one: abs(regions[one].center[0] - here.center[0]))

    def on_click(self, event: Click) -> None:
        for spot, region in layout.regions.items() if (layout := self._laid_out()) else ():
            if region.contains(event.x, event.y):
                self.post_message(self.Pointed(spot))

    def render(self) -> Content:
        return Content("\n").join(layout.lines if (layout := self._laid_out()) else [])

    def _laid_out(self) -> TableLayout | None:
        if (moment := self._moment) is None or not self.size:
            return None
        return TableLayout(moment["table"], moment["names"], moment["near"], self.size, self._marks)
