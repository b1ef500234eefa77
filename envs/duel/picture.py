"""A card game's table as a plain picture, for a GIF."""

import textwrap
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from coachbox.runlog.records.tabletop import FULL_LIFE, Face, Half, Tabletop

_WIDTH, _HEIGHT, _MARGIN = 672, 440, 12
_ZONE, _MONSTER, _SPELL = 108, 66, 50
_GROUND, _EMPTY, _INK, _QUIET, _BACK = "#121212", "#303030", "#dadada", "#949494", "#5f4630"
_COLOURS = {"monster": "#ffd787", "spell": "#5fd7af", "trap": "#ff87d7", "": _QUIET}
_LOG_LINES = 3
_font = cache(ImageFont.load_default)


def table_picture(table: Tabletop, names: Sequence[str], near: int) -> NDArray[np.uint8]:
    """[height, width, RGB], with the `near` seat at the bottom."""
    image = Image.new("RGB", (_WIDTH, _HEIGHT), _GROUND)
    pen = ImageDraw.Draw(image)
    for seat, (player, hand, spells, monsters) in {
        1 - near: (8, 28, 48, 104),
        near: (348, 328, 272, 200),
    }.items():
        half = table.halves[seat]
        _player(pen, half, names[seat], player)
        held = ", ".join(face.name or "?" for face in half.hand)
        _write(pen, _MARGIN, hand, textwrap.shorten(f"Hand: {held}", 112, placeholder=" ..."))
        for column, face in enumerate(half.monsters[:5]):
            _card(pen, face, f"M{column + 1}", column, monsters, _MONSTER)
        if extra := next(filter(None, half.monsters[5:]), None):  # An Extra Monster Zone's.
            _card(pen, extra, "", 5, spells, _SPELL)
        for column, face in enumerate(half.spells):
            _card(pen, face, f"S{column + 1}", column, spells, _SPELL)
        _card(pen, half.field, "Field", 5, monsters, _MONSTER)
    turn = f"Turn {table.turn}, {names[table.turn_seat]}: {table.phase}"
    _write(pen, _MARGIN, 177, table.outcome(names) or turn, "#ffaf5f", 14)
    for row, entry in enumerate(table.log[-_LOG_LINES:]):
        _write(pen, _MARGIN, 380 + 17 * row, f"{names[entry.seat]} {entry.text}", _INK)
    return np.asarray(image)


def _player(pen: ImageDraw.ImageDraw, half: Half, name: str, y: int) -> None:
    _write(pen, _MARGIN, y, f"{name}  {half.life}", _INK, 14)
    pen.rectangle((140, y + 4, 380, y + 13), fill=_EMPTY)
    if half.life > 0:
        pen.rectangle((140, y + 4, 140 + 240 * min(1, half.life / FULL_LIFE), y + 13), "#87d787")
    piles = f"deck {half.deck}    graveyard {len(half.graveyard)}    banished {len(half.banished)}"
    _write(pen, 400, y + 2, piles)


def _card(
    pen: ImageDraw.ImageDraw, face: Face | None, zone: str, column: int, y: int, height: int
) -> None:
    x = _MARGIN + column * _ZONE
    colour = "#ff5f5f" if face and face.role else _COLOURS[face.category] if face else _EMPTY
    fill = _BACK if face and face.face_down else None
    pen.rounded_rectangle((x, y, x + _ZONE - 6, y + height), 5, fill, colour)
    if face is None:
        _write(pen, x + 6, y + 4, zone, "#585858")
        return
    for row, line in enumerate(textwrap.wrap(face.name, 14, max_lines=3, placeholder="...")):
        _write(pen, x + 6, y + 4 + 13 * row, line, _COLOURS[face.category], 11)
    if face.attack is not None:
        counts = f"DEF {face.defence}" if face.sideways else f"ATK {face.attack}"
        _write(pen, x + 6, y + height - 17, counts, "#5fafff" if face.sideways else _INK)


def _write(
    pen: ImageDraw.ImageDraw, x: int, y: int, text: str, colour: str = _QUIET, size: int = 12
) -> None:
    pen.text((x, y), text, fill=colour, font=_font(size))
