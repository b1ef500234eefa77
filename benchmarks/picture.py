"""A terminal's screen as an image."""

import pyte
from PIL import Image, ImageDraw, ImageFont

_WIDTH, _HEIGHT, _POINTS = 9, 20, 15
_BRAILLE = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))
"""The column and row of each bit's dot."""


def picture_of(screen: pyte.Screen) -> Image.Image:
    """It needs the font DejaVu Sans Mono."""
    fonts = [ImageFont.truetype(f"DejaVuSansMono{face}.ttf", _POINTS) for face in ("", "-Bold")]
    image = Image.new("RGB", (screen.columns * _WIDTH, screen.lines * _HEIGHT))
    for y in range(screen.lines):
        for x in range(screen.columns):
            cell = screen.buffer[y][x]
            ink, ground = _colour(cell.fg, "white"), _colour(cell.bg, "black")
            if cell.reverse:
                ink, ground = ground, ink
            tile = Image.new("RGB", (_WIDTH, _HEIGHT), ground)
            _draw(ImageDraw.Draw(tile), cell.data or " ", ink, fonts[cell.bold])
            image.paste(tile, (x * _WIDTH, y * _HEIGHT))
    return image


def _colour(name: str, default: str) -> str:
    return default if name == "default" else f"#{name}"


def _draw(tile: ImageDraw.ImageDraw, text: str, ink: str, font: ImageFont.FreeTypeFont) -> None:
    """Blocks and braille fill their cell, as terminals draw them."""
    code = ord(text[0])
    if text == "▀":
        tile.rectangle((0, 0, _WIDTH, _HEIGHT // 2 - 1), ink)
    elif "▁" <= text <= "█":
        tile.rectangle((0, _HEIGHT * (ord("█") - code) // 8, _WIDTH, _HEIGHT), ink)
    elif 0x2800 <= code <= 0x28FF:
        for bit, (column, row) in enumerate(_BRAILLE):
            if code >> bit & 1:
                left, top = 1 + 4 * column, 1 + 5 * row
                tile.rectangle((left, top, left + 2, top + 2), ink)
    else:
        tile.text((0, 1), text, ink, font)
