"""Duels in plain lines: the table, the log, and a person's choices from standard input."""

import sys
from collections.abc import Sequence
from itertools import count

from coachbox.cli.output import Output, print_note
from coachbox.runlog.records.play import TableFrame
from coachbox.runlog.records.tabletop import Choice, Face, Tabletop
from coachbox.trainers.play.card_game import CardGame


def read_choices(session: CardGame, duels: int | None) -> None:
    """Play until the input ends, or says `quit`."""
    output = Output()
    for _ in range(duels) if duels else count():
        update, read = session.start(), 0
        output.line(f"seed {update.seed}  {update.seating}")
        while True:
            frame = update.frames[-1]
            table, names = frame.table, frame.names
            output.line("\n".join([*log_lines(table, names, read), "", *_table_lines(frame)]))
            if update.result:
                output.line(f"seed {update.seed}  {table.outcome(names) or update.result}")
                break
            if (answer := _ask(frame, output)) is None:
                return
            update, read = session.choose(answer[0], skipping=answer[1]), len(table.log)


def _ask(frame: TableFrame, output: Output) -> tuple[Choice, bool] | None:
    """Read a choice, and whether to skip on after it. None at the input's end, or on `quit`."""
    table = frame.table
    answers = {str(number): choice for number, choice in enumerate(table.choices, 1)}
    answers |= {choice.label.casefold(): choice for choice in reversed(table.choices)}
    passes = [choice for choice in table.choices if choice.kind == "pass"]
    answers |= {word: choice for choice in passes for word in ("p", "s", "skip")}
    passing = "pass, skip, " if passes else ""
    forms = f"1 to {len(table.choices)}, {passing}card NAME, graves or quit"
    numbered = (f"{number:>4}  {choice.label}" for number, choice in enumerate(table.choices, 1))
    output.line("\n".join([table.prompt, *numbered, f"Choose ({forms}):"]))
    for line in sys.stdin:
        typed = " ".join(line.casefold().split())
        word, _, rest = typed.partition(" ")
        if typed in answers:
            return answers[typed], typed in ("s", "skip")
        if typed == "quit":
            break
        if typed == "graves":
            output.line("\n".join(_pile_lines(frame)))
        elif word == "card":
            output.line(
                "\n".join(_card_lines(table, rest)) or f"No card in view is called {rest!r}."
            )
        else:
            print_note(f"{line.strip()!r} is not a choice. Type {forms}.")
    return None


def _table_lines(frame: TableFrame) -> list[str]:
    """The far half, the near half, and the turn. Empty zones are left out."""
    table, names, lines = frame.table, frame.names, []
    for seat in (1 - frame.near, frame.near):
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


def _pile_lines(frame: TableFrame) -> list[str]:
    """The graveyards, and what is banished."""
    return [
        f"{name}, {zone}: {', '.join(face.name or 'a hidden card' for face in faces) or 'empty'}"
        for name, half in zip(frame.names, frame.table.halves, strict=True)
        for zone, faces in (("graveyard", half.graveyard), ("banished", half.banished))
    ]


def _card_lines(table: Tabletop, words: str) -> list[str]:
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
