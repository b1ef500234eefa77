"""One card, or one empty zone, as lines of text: compact in a line or two, or in a box."""

import textwrap
from typing import Literal

from textual.content import Content

from coachbox.runlog.records.tabletop import Face, Spot
from coachbox.tui.widgets.words import MUTED, one_line

Highlight = Literal["", "focus", "target"]

FAINT = "#585858"
BACK = "#af875f"
COLOURS = {"monster": "#ffd787", "spell": "#5fd7af", "trap": "#ff87d7", "": BACK}
POINTERS: dict[Highlight, str] = {"": " ", "focus": "▸", "target": "◎"}
HIGHLIGHT_COLOURS: dict[Highlight, str] = {"": "", "focus": "$accent", "target": "$error"}
ROLES = {
    "attacker": ("»", "attacking", "$warning"),
    "attacked": ("«", "attacked", "$error"),
    "chained": ("§", "in chain", "$primary"),
    "targeted": ("*", "targeted", "$error"),
}
_BORDERS = {"": "╭╮╰╯─│", "down": "╭╮╰╯╌╎", "focus": "┏┓┗┛━┃", "target": "╔╗╚╝═║"}


def zone_label(spot: Spot) -> str:
    """A zone's name as the choices give it, such as M1 or S3."""
    letter = {"monster": "M", "spell": "S"}.get(spot.zone)
    return f"{letter}{spot.index + 1}" if letter else "Field" if spot.zone == "field" else ""


def fitted(text: Content, width: int) -> Content:
    """Cut or pad text to exactly this width."""
    return text.truncate(width, ellipsis=True, pad=True) if width > 0 else Content()


def pointer(highlight: Highlight) -> Content:
    return Content.styled(POINTERS[highlight], f"bold {HIGHLIGHT_COLOURS[highlight]}")


def name_of(face: Face) -> Content:
    """A card's name in its colour, shaded if it lies face-down."""
    name = Content.styled(one_line(face.name), COLOURS[face.category])
    if not face.name:
        return Content.styled("░░░░░░░░░", BACK)
    return Content.styled("░", BACK) + name.stylize("italic") if face.face_down else name


def compact(
    face: Face | None, spot: Spot, highlight: Highlight, width: int, height: int
) -> list[Content]:
    """A card in one or two lines: the pointer and the name, then a monster's strength."""
    label, room = zone_label(spot), width - 1
    if face is None:
        lines = [Content.styled(label, FAINT), Content()]
    else:
        glyph, _, colour = ROLES.get(face.role, (" ", "", MUTED))
        head = Content.styled(label + glyph, f"bold {colour}" if face.role else colour)
        if spot.zone == "monster" and height == 1:
            value = face.defence if face.sideways else face.attack
            head = Content.styled(glyph.strip(), f"bold {colour}") + Content.styled(
                f"{'D' if face.sideways else 'A'}{'' if value is None else value} ", "bold"
            )
        lines = [head + name_of(face), _strength(face, room)]
    ground = "on #444444" if highlight else "on $panel" if face else "on $surface"
    return [
        pointer("" if row else highlight) + fitted(line, room).stylize_before(ground)
        for row, line in enumerate(lines[:height])
    ]


def box(
    face: Face | None, spot: Spot, highlight: Highlight, width: int, height: int
) -> list[Content]:
    """A card in a frame. Where there is room, one in Defence Position lies on its side."""
    above, across = 0, width - 1
    if height >= 7 and face and face.sideways:
        above = 1
    elif height >= 7 and spot.zone != "hand" and across >= 19:
        across -= 4
    left = (width - across) // 2
    lines = _framed(face, spot, highlight, across, height - 2 * above)
    rows = [Content()] * above + lines + [Content()] * above
    return [fitted(row.pad_left(left), width) for row in rows]


def _framed(
    face: Face | None, spot: Spot, highlight: Highlight, width: int, height: int
) -> list[Content]:
    down = face is not None and (face.face_down or not face.name)
    border = _BORDERS[highlight or ("down" if down else "")]
    top_left, top_right, low_left, low_right, level, upright = list(border)
    glyph, role, role_colour = ROLES.get(face.role if face else "", ("", "", ""))
    plain = COLOURS[face.category] if face else "#3a3a3a"
    colour = HIGHLIGHT_COLOURS[highlight] or role_colour or plain
    inner = max(1, width - 2)

    def edge(left: str, words: str, style: str, right: str) -> Content:
        text = Content.styled(f" {words} " if words else "", style).truncate(inner)
        rest = level * (inner - text.cell_length)
        return Content.assemble((left, colour), text, (rest + right, colour))

    lying = "face-down" if down and spot.zone != "hand" else ""
    state = f"{glyph} {role}" if role else lying
    side = Content.styled(upright, colour)
    inside = _inside(face, spot, inner, height - 2) if face else [Content()] * (height - 2)
    return [
        edge(top_left, zone_label(spot), "bold" if face else FAINT, top_right),
        *(side + fitted(line, inner) + side for line in inside),
        edge(low_left, state, f"bold {role_colour}" if role else MUTED, low_right),
    ]


def _inside(face: Face, spot: Spot, width: int, height: int) -> list[Content]:
    if spot.zone == "monster":
        foot = [_strength(face, width)]
    elif face.attack is not None:
        foot = [_centred(Content.styled(f"{face.attack}/{face.defence}", MUTED), width)]
    else:
        foot = [_centred(Content.styled(face.category, MUTED), width)] if face.name else []
    room = height - len(foot)
    if not face.name:
        return [Content.styled("░" * width, BACK)] * room + foot
    wrapped = textwrap.wrap(one_line(face.name), width) or [""]
    wrapped[room - 1 :] = [" ".join(wrapped[room - 1 :])] if wrapped[room - 1 :] else []
    style = f"{'italic' if face.face_down else 'bold'} {COLOURS[face.category]}"
    lines = [Content.styled(line.center(width), style) for line in wrapped]
    blank = Content.styled("░" * width if face.face_down else "", BACK)
    above = (room - len(lines)) // 2
    return [blank] * above + lines + [blank] * (room - len(lines) - above) + foot


def _strength(face: Face, width: int) -> Content:
    """A monster's attack and defence, with ATK or DEF beside the one that counts."""
    if face.attack is None:
        return _centred(Content.styled("DEF" if face.sideways else "ATK", MUTED), width)
    attack, defence = str(face.attack), str(face.defence)
    if width < len(f"ATK {attack}/{defence}"):
        counts = f"DEF {defence}" if face.sideways else f"ATK {attack}"
        return _centred(Content.styled(counts, "bold $primary" if face.sideways else "bold"), width)
    if face.sideways:
        both = Content.assemble((f"{attack}/", MUTED), (f"{defence} DEF", "bold $primary"))
    else:
        both = Content.assemble((f"ATK {attack}", "bold"), (f"/{defence}", MUTED))
    return _centred(both, width)


def _centred(text: Content, width: int) -> Content:
    return text.pad_left(max(0, width - text.cell_length) // 2)
