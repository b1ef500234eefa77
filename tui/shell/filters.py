"""Redrawing every line for a terminal that lacks colour, or all but ASCII."""

import unicodedata
from collections.abc import Collection
from functools import cache, lru_cache

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.filter import LineFilter

_STAND_INS = {
    "=": "━═╸╺▬",
    "-": "─╌┄┈╴╶–—−",  # noqa: RUF001
    "|": "│┃║╎┆┊╵╷▏▎▕▊",
    "#": "█▉▇▆▓■▌▐▋▍",
    "o": "▅○◯◦☆",
    "_": "▄▁▂",
    ".": "…·▃",
    '"': "▀▔“”",
    "'": "‘’",  # noqa: RUF001
    ":": "░▒",
    ">": "▸▶►→»≥›❯⏎",  # noqa: RUF001
    "<": "◂◀◄←«≤‹⌫",  # noqa: RUF001
    "^": "↑▲▴",
    "v": "↓▼▾",
    "*": "●★•◆❄",
    "@": "◎",
    "+": "✓✔",
    "x": "✗✘×",  # noqa: RUF001
    "~": "±≈",
    "/": "✎",
    "$": "§",
    "u": "µ",
}
_BY_GLYPH = {glyph: plain for plain, glyphs in _STAND_INS.items() for glyph in glyphs}
_UPPER_DOTS, _LOWER_DOTS = 0b00011011, 0b11100100


@lru_cache(maxsize=4096)
def ascii_glyph(glyph: str) -> str:
    """A character as ASCII of the same width."""
    if glyph.isascii():
        return glyph
    if glyph in _BY_GLYPH:
        return _BY_GLYPH[glyph]
    if "⠀" <= glyph <= "⣿":
        dots = ord(glyph)
        return " .':"[bool(dots & _LOWER_DOTS) + 2 * bool(dots & _UPPER_DOTS)]
    if "─" <= glyph <= "╿":
        return "+"
    letter = unicodedata.normalize("NFKD", glyph)[0]
    return (letter if letter.isascii() else "?").ljust(width := cell_len(glyph))[:width]


class AsciiOnly(LineFilter):
    """Replaces what is not ASCII, keeping every column in its place."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            segment
            if segment.text.isascii()
            else segment._replace(text="".join(map(ascii_glyph, segment.text)))
            for segment in segments
        ]


class Colourless(LineFilter):
    """Removes colours. What stood out by its background is shown in reverse video."""

    def __init__(self, grounds: Collection[str]) -> None:
        """`grounds` are the plain backgrounds, as `#rrggbb`."""
        super().__init__()
        self._plain = cache(lambda style: _without_colour(style, grounds))

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            Segment(text, style and self._plain(style)[text[:1] in "█▀▄"], control)
            for text, style, control in segments
        ]


def _without_colour(style: Style, grounds: Collection[str]) -> tuple[Style, Style]:
    """A style without colours: one for text, and one for blocks, which are never reversed."""
    ground = style.bgcolor and style.bgcolor.triplet
    plain = style.without_color
    stands_out = ground is not None and ground.hex not in grounds
    return plain + Style(reverse=True) if stands_out else plain, plain
