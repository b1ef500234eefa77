"""The environment as `play` shows it: its scene, picture or numbers, and a few facts."""

import math
from collections.abc import Iterator, Sequence

from PIL import Image
from rich.cells import cell_len
from rich.segment import Segment
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Static

from coachbox.runlog.reading.formatting import short_number
from coachbox.runlog.records.play import Frame
from coachbox.runlog.records.scene import Scene
from coachbox.tui.scenes.half_blocks import HalfBlocks, Paint
from coachbox.tui.scenes.raster import placement, rasterise
from coachbox.tui.widgets.words import MUTED, one_line, prose, retitle, title

_SIDE = 24


class EpisodeView(Horizontal):
    """The environment, and beside it the step, the reward, the overview and a person's controls."""

    DEFAULT_CSS = f"""
    EpisodeView {{
        margin: 0 1;
        & > Vertical {{ width: {_SIDE}; margin-left: 2; }}
        & #facts {{ max-height: 100%; margin-bottom: 1; }}
        &.-steered #facts {{ max-height: 45%; }}
    }}
    """

    def __init__(self, labels: Sequence[str] = (), *controls: Widget) -> None:
        self._env, self._facts = EnvView(labels), Static(id="facts", classes="pane")
        side = Vertical(self._facts, *controls)
        super().__init__(self._env, side, classes="-steered" if controls else "")

    def show(self, frame: Frame, *, game: bool) -> None:
        self._env.show(frame)
        retitle(self._facts, title("Game" if game else "Episode", f"seed {frame.seed}"))
        self._facts.update(Content("\n").join(_fact_lines(frame, game)))


def _fact_lines(frame: Frame, game: bool) -> Iterator[Content]:
    rows = [
        ("step", f"{frame.step:,}"),
        *([] if game else [("action", frame.last_move)]),
        ("reward", short_number(frame.reward)),
        ("return", short_number(frame.total_return)),
        *((name.replace("_", " "), short_number(at)) for name, at in frame.overview.items()),
    ]
    for name, value in rows:
        figure = Content(one_line(value)).truncate(_SIDE - 8, ellipsis=True)
        label = Content.styled(one_line(name), MUTED)
        yield label.truncate(_SIDE - 1 - figure.cell_length, ellipsis=True, pad=True) + " " + figure


class EnvView(HalfBlocks):
    """Shows the environment, centred. A board with a column for each digit key is numbered."""

    DEFAULT_CSS = "EnvView { width: 1fr; height: 100%; }"

    _frame: Frame | None = None
    _ruler = (-1, "")
    """The line under the board, and its text."""

    def __init__(self, labels: Sequence[str]) -> None:
        super().__init__(classes="pane")
        self._columns = labels if all(len(one) == 1 and one.isdigit() for one in labels) else ()

    def show(self, frame: Frame) -> None:
        self._frame = frame
        retitle(self, title("Scene" if frame.scene or frame.picture else "Observation"))
        self._draw()

    def on_resize(self) -> None:
        self._draw()

    def render_line(self, y: int) -> Strip:
        if self._frame and (lines := self._frame.numbers):
            return self._number_line(lines, y)
        return self.muted_line(self._ruler[1]) if y == self._ruler[0] else super().render_line(y)

    def _number_line(self, lines: Sequence[str], y: int) -> Strip:
        width, height = self.size
        index = y - max(0, (height - len(lines)) // 2)
        if y == height - 1 and len(lines) > height:
            return self.muted_line(f"and {len(lines) - y} more lines".center(width))
        text = lines[index] if 0 <= index < len(lines) else ""
        # In steps of eight, or the block would twitch as its numbers change in length.
        margin = max(0, width - 8 * math.ceil(max(map(cell_len, lines)) / 8)) // 2
        line = prose("|" + text).replace("\n", " ")[1:]
        strip = Strip([Segment(" " * margin + line, self.rich_style)])
        return strip.adjust_cell_length(width, self.rich_style)

    def _draw(self) -> None:
        if self._frame is None or not self.size:
            return
        if scene := self._frame.scene:
            self._draw_scene(scene)
        elif picture := self._frame.picture:
            self.paint(self._centred(_fitted(picture, self.size.width, 2 * self.size.height)))
        else:
            self.refresh()

    def _draw_scene(self, scene: Scene) -> None:
        tile, (width, height) = scene.tile, self.size
        ruled = tile is not None and round(scene.width / tile) == len(self._columns) and height > 2
        room = 2 * (height - ruled)
        scale, left = placement(scene, width, room)
        rows = min(room, 2 * math.ceil(scene.height * scale / 2))
        pixels = self.themed(rasterise(scene, width, room)[-rows:])
        pixels.extend([None] * width for _ in range(2 * ruled))
        self.paint(self._centred(pixels))
        ruler = (-1, "")
        if ruled and tile:
            numbers = "".join(label.center(round(tile * scale)) for label in self._columns)
            ruler = ((height - rows // 2 - 1) // 2 + rows // 2, " " * left + numbers)
        if ruler != self._ruler:
            self._ruler = ruler
            self.refresh()

    def _centred(self, pixels: Paint) -> Paint:
        width, height = self.size
        blank: list[str | None] = [None] * width
        above, left = 2 * ((2 * height - len(pixels)) // 4), (width - len(pixels[0])) // 2
        rows = [blank] * above + [(blank[:left] + row + blank)[:width] for row in pixels]
        return rows + [blank] * (2 * height - len(rows))


def _fitted(image: Image.Image, width: int, height: int) -> Paint:
    scale = min(width / image.width, height / image.height)
    scale = math.floor(scale) if scale > 1 else scale
    columns, rows = (max(1, int(side * scale)) for side in image.size)
    data = image.resize((columns, rows), Image.Resampling.BOX).tobytes()
    colours: list[str | None] = [f"#{data[at : at + 3].hex()}" for at in range(0, len(data), 3)]
    return [colours[start : start + columns] for start in range(0, len(colours), columns)]
