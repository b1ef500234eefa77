"""Turning a scene into pixels. A terminal cell shows two, one above the other."""

import math

from coachbox.runlog.records.scene import Circle, Colour, Rectangle, Scene, Shape

Pixels = list[list[Colour | None]]


def rasterise(scene: Scene, width: int, height: int) -> Pixels:
    """Rows of pixels from the top down, with the scene undistorted, centred and on the floor."""
    pixels: Pixels = [[None] * width for _ in range(height)]
    scale, left = placement(scene, width, height)
    # Tiles too small to be given whole pixels would show cracks between them.
    seamless = scene.tile is not None and scale * scene.tile < 2
    for shape in scene.shapes:
        if isinstance(shape, Rectangle):
            _fill_rectangle(pixels, shape, scale, left, seamless)
        else:
            _fill_circle(pixels, shape, scale, left)
    return pixels[::-1]


def placement(scene: Scene, width: int, height: int) -> tuple[float, int]:
    """The pixels to a unit of the scene, and the column of its left edge."""
    scale = min(width / scene.width, height / scene.height)
    if scene.tile and scale * scene.tile >= 2:
        scale = math.floor(scale * scene.tile) / scene.tile
    return scale, (width - _whole(scene.width * scale)) // 2


def between(first: Scene, second: Scene, share: float) -> Scene:
    """A moment part of the way from one scene to the next, if they hold the same shapes."""
    if [shape.shape for shape in first.shapes] != [shape.shape for shape in second.shapes]:
        return first
    shapes = tuple(_blend(a, b, share) for a, b in zip(first.shapes, second.shapes, strict=True))
    return second.model_copy(update={"shapes": shapes})


def _blend(first: Shape, second: Shape, share: float) -> Shape:
    moved = {
        name: start + share * (end - start)
        for (name, start), (_, end) in zip(first, second, strict=True)
        if isinstance(start, float) and isinstance(end, float) and start != end
    }
    return second.model_copy(update=moved) if moved else second


def _whole(length: float) -> int:
    """Rounds halves up, even when arithmetic has left one a hair short."""
    return math.floor(length + 0.5001)


def _fill_rectangle(
    pixels: Pixels, shape: Rectangle, scale: float, left: int, seamless: bool
) -> None:
    def span(start: float, length: float) -> tuple[int, int]:
        first = _whole(start * scale)
        end = _whole((start + length) * scale) if seamless else first + _whole(length * scale)
        return first, max(first + 1, end)

    (x, right), (y, top) = span(shape.x, shape.width), span(shape.y, shape.height)
    for row in pixels[max(0, y) : max(0, top)]:
        for column in range(max(0, left + x), min(len(row), left + right)):
            row[column] = shape.colour


def _fill_circle(pixels: Pixels, shape: Circle, scale: float, left: int) -> None:
    # On whole pixels, a circle keeps its outline as it moves.
    diameter = max(1, _whole(2 * shape.radius * scale))
    radius = diameter / 2
    x, y = left + _whole(shape.x * scale - radius), _whole(shape.y * scale - radius)
    for up in range(max(0, y), min(len(pixels), y + diameter)):
        row = pixels[up]
        for column in range(max(0, x), min(len(row), x + diameter)):
            dx, dy = column + 0.5 - x - radius, up + 0.5 - y - radius
            if math.hypot(dx, dy) <= radius:
                row[column] = "ground" if _on_mark(shape, dx, dy, radius) else shape.colour


def _on_mark(shape: Circle, dx: float, dy: float, radius: float) -> bool:
    if shape.angle is None or radius < 2:
        return False
    mark_x, mark_y = 0.55 * radius * math.cos(shape.angle), 0.55 * radius * math.sin(shape.angle)
    return math.hypot(dx - mark_x, dy - mark_y) <= max(0.7, 0.2 * radius)
