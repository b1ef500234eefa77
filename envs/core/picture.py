"""Painting a scene as an image, for recordings."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from coachbox.runlog.records.scene import Colour, Rectangle, Scene

BACKGROUND = (22, 26, 35)
PALETTE: dict[Colour, tuple[int, int, int]] = {
    "ground": (66, 75, 94),
    "agent": (84, 160, 255),
    "active": (255, 214, 102),
    "object": (255, 118, 104),
    "goal": (82, 214, 148),
}
_OVERSAMPLING = 2
"""Pillow draws hard edges. Painting larger and shrinking smooths them."""


def paint(scene: Scene, size: int = 480) -> NDArray[np.uint8]:
    """The scene as [height, width, RGB], with at most `size` pixels along its longer side."""
    scale = size / max(scene.width, scene.height)
    if scene.tile and scale * scene.tile >= 2:
        scale = math.floor(scale * scene.tile) / scene.tile
    width, height = (max(1, round(side * scale)) for side in (scene.width, scene.height))
    image = Image.new("RGB", (width * _OVERSAMPLING, height * _OVERSAMPLING), BACKGROUND)
    pen, scale = ImageDraw.Draw(image), scale * _OVERSAMPLING

    def disc(x: float, y: float, radius: float, colour: Colour) -> None:
        pen.ellipse(_box(x - radius, y - radius, 2 * radius, 2 * radius, scale), PALETTE[colour])

    for shape in scene.shapes:
        x, y = shape.x, shape.y
        if isinstance(shape, Rectangle):
            pen.rectangle(_box(x, y, shape.width, shape.height, scale), PALETTE[shape.colour])
            continue
        disc(x, y, shape.radius, shape.colour)
        if shape.angle is not None:  # A dot shows how far it has turned.
            reach = 0.55 * shape.radius
            x, y = x + reach * math.cos(shape.angle), y + reach * math.sin(shape.angle)
            disc(x, y, 0.2 * shape.radius, "ground")
    return np.array(image.reduce(_OVERSAMPLING).transpose(Image.Transpose.FLIP_TOP_BOTTOM))


def _box(x: float, y: float, width: float, height: float, scale: float) -> tuple[int, ...]:
    """The first and the last pixel covered, which is never less than one."""
    left, bottom = round(x * scale), round(y * scale)
    right, top = round((x + width) * scale) - 1, round((y + height) * scale) - 1
    return left, bottom, max(left, right), max(bottom, top)
