"""A widget of pixels. A terminal cell shows two, one above the other."""

from functools import lru_cache
from itertools import groupby

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from coachbox.runlog.records.scene import Colour
from coachbox.tui.scenes.raster import Pixels

Paint = list[list[str | None]]
"""Rows of `#rrggbb`, from the top down. None leaves the background."""

_THEME_COLOURS: dict[Colour, str] = {
    "ground": "border-blurred",
    "agent": "secondary",
    "active": "primary",
    "object": "accent",
    "goal": "success",
}


class HalfBlocks(Widget):
    """Shows the pixels that `paint` was last given."""

    _paint: Paint | None = None

    def themed(self, pixels: Pixels) -> Paint:
        """A scene's pixels in the theme's colours."""
        colours = {role: self.app.theme_variables[name] for role, name in _THEME_COLOURS.items()}
        return [[role and colours[role] for role in row] for row in pixels]

    def paint(self, pixels: Paint) -> None:
        before, self._paint = self._paint, pixels
        if before is None or list(map(len, before)) != list(map(len, pixels)):
            self.refresh()
            return
        # Only what moved is sent, since the terminal may be at the far end of a slow link.
        for row, (old, new) in enumerate(zip(before, pixels, strict=True)):
            if changed := [x for x in range(len(new)) if old[x] != new[x]]:
                self.refresh(Region(changed[0], row // 2, changed[-1] - changed[0] + 1, 1))

    def render_line(self, y: int) -> Strip:
        base = self.rich_style
        if self._paint is None or 2 * y >= len(self._paint):
            return Strip.blank(self.size.width, base)
        cells = zip(self._paint[2 * y], self._paint[2 * y + 1], strict=True)
        segments = []
        for (upper, lower), run in groupby(cells):
            glyph, style = _cell(upper, lower)
            segments.append(Segment(glyph * len(list(run)), base + style))
        return Strip(segments)

    def muted_line(self, text: str) -> Strip:
        """A line of muted text across the whole width."""
        style = self.rich_style + Style(color=self.app.theme_variables["text-muted"])
        return Strip([Segment(text, style)]).adjust_cell_length(self.size.width, style)


@lru_cache(maxsize=4096)
def _cell(top: str | None, bottom: str | None) -> tuple[str, Style]:
    """The glyph and style of two pixels. The glyph gives the outline even without colour."""
    if top == bottom:
        return "█" if top else " ", Style(color=top, bgcolor=top)
    return ("▄", Style(color=bottom, bgcolor=top)) if bottom else ("▀", Style(color=top))
