"""A card game's table in plain lines."""

from collections.abc import Sequence

from coachbox.runlog.records.play import TableMoment
from coachbox.runlog.records.tabletop import Face, Tabletop


def board_lines(moment: TableMoment) -> list[str]:
    """The far half, the near half, and the turn. Empty zones are left out."""
    table, names, lines = moment["table"], moment["names"], []
    for seat in (1 - moment["near"], moment["near"]):
        half = table.halves[seat]
        lines.append(
            f"{names[seat]}: {half.life} LP  hand {len(half.hand)}  deck {half.deck}  "
            f"graveyard {len(half.graveyard)}  banished {len(half.banished)}"
        )
        for letter, faces in (("M", half.monsters), ("S", half.spells)):
            lines += [
                f"  {letter}{zone}  {_placed(face, monster=letter == 'M')}"
                for zone, face in enumerate(faces, 1)
                if face
            ]
        if half.field:
            lines.append(f"  Field  {_placed(half.field, monster=False)}")
        if known := [face.name for face in half.hand if face.name]:
            lines.append(f"  Hand  {', '.join(known)}")
        lines += [f"  {note}" for note in half.notes]
    chain = f"  Chain: {', then '.join(table.chain)}" if table.chain else ""
    return [*lines, f"Turn {table.turn} ({names[table.turn_seat]}), {table.phase}{chain}"]


def log_lines(table: Tabletop, names: Sequence[str], first: int = 0) -> list[str]:
    """The log from its `first` entry on."""
    return [
        f"{'' if table.opens_turn(index) else '  '}{names[entry.seat]} {entry.text}"
        for index, entry in enumerate(table.log[first:], first)
    ]


def pile_lines(moment: TableMoment) -> list[str]:
    """The graveyards, and what is banished."""
    return [
        f"{name}, {zone}: {', '.join(face.name or 'a hidden card' for face in faces) or 'empty'}"
        for name, half in zip(moment["names"], moment["table"].halves, strict=True)
        for zone, faces in (("graveyard", half.graveyard), ("banished", half.banished))
    ]


def card_lines(table: Tabletop, words: str) -> list[str]:
    """The text of each card in view that has these words in its name."""
    faces = [choice.card for choice in table.choices]
    for half in table.halves:
        faces += [*half.graveyard, *half.banished, *half.hand, half.field]
        faces += [*half.spells, *half.monsters]
    found = {face.name: face for face in faces if face and face.name}
    return [
        "  ".join(filter(None, (f"{name}:", face.line, face.strength, face.text)))
        for name, face in found.items()
        if words.casefold() in name.casefold()
    ]


def _placed(face: Face, *, monster: bool) -> str:
    position = face.posture if monster else "face-down" if face.face_down else ""
    state = ", ".join(filter(None, (position, face.role, *face.notes)))
    return "  ".join(filter(None, (face.name or "a hidden card", face.strength, state)))
