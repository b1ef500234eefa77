"""What stands beside a card game's table: the choices, the card in focus and the log."""

from collections.abc import Sequence
from itertools import dropwhile

from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from coachbox.runlog.reading.formatting import counted
from coachbox.runlog.records.play import TableFrame
from coachbox.runlog.records.tabletop import Choice, Face, Spot
from coachbox.tui.cardgame.cards import COLOURS, FAINT, ROLES, zone_label
from coachbox.tui.cardgame.layout import SEAT_COLOURS
from coachbox.tui.widgets.lines import around
from coachbox.tui.widgets.words import KEY, MUTED, one_line, prose, retitle

SHORTCUTS = {"pass": "p", "battle_phase": "b", "main_phase_2": "m", "end_turn": "e"}
"""The key for each kind of choice that has one."""
_SHORT_LABELS = {"p": "Pass", "b": "Battle", "m": "Main 2", "e": "End"}


def choice_lines(
    size: Size, prompt: str, choices: Sequence[Choice], at: int | None, keyed: bool
) -> list[Content]:
    """A question and its numbered answers, around the one `at`. `keyed` shows their shortcuts."""
    width, height = size
    head = wrapped(Content.styled(one_line(prompt), MUTED), width) if prompt else []
    digits, rows, middle = len(str(len(choices))), [], 0
    for index, choice in enumerate(choices):
        here, key = index == at, SHORTCUTS.get(choice.kind) if keyed else None
        label = Content.styled(one_line(choice.label), KEY if here else "")
        label += Content.styled(f"  {key}" if key else "", KEY)
        number = f"{'▸' if here else ' '}{index + 1:>{digits}} "
        for line in wrapped(label, width - len(number)):
            rows.append((index, Content.styled(number, "$accent" if here else MUTED) + line))
            number = " " * len(number)
        middle = len(rows) - 1 if here else middle
    room = height - len(head)
    if len(rows) <= room:
        return [*head, *(line for _, line in rows)]
    shown = around(rows, middle, max(1, room - 1))
    unseen = (("↑", shown[0][0]), ("↓", len(choices) - 1 - shown[-1][0]))
    more = "  ".join(f"{arrow} {count} more" for arrow, count in unseen if count)
    foot = Content.styled(f" {more}", MUTED)
    for choice in choices[shown[-1][0] + 1 :] if keyed else ():
        if key := SHORTCUTS.get(choice.kind):
            hint = Content.assemble((f"  {key} ", KEY), _SHORT_LABELS[key])
            foot += hint if foot.cell_length + hint.cell_length <= width else ""
    return [*head, *(line for _, line in shown), foot]


class CardPane(Widget):
    """All that the viewer may know of what lies at one spot."""

    DEFAULT_CSS = "CardPane { height: auto; min-height: 4; }"
    DEFAULT_CLASSES = "pane"

    _text = Content()

    def show(
        self, frame: TableFrame, spot: Spot | None, face: Face | None = None, pile: bool = False
    ) -> None:
        """`face` is for a card that the table does not show. `pile` takes the spot's whole pile."""
        name, lines = _described(frame, spot, face, pile) if spot else (Content("Card"), [])
        retitle(self, Content.assemble(" ", name, " "))
        if not (text := Content("\n").join(line for line in lines if line)).is_same(self._text):
            self._text = text
            self.refresh(layout=True)

    def render(self) -> Content:
        return self._text


def latest_log(size: Size, frame: TableFrame, read: int) -> list[Content]:
    """The end of the log. Its first `read` entries are dimmed, since the viewer has seen them."""
    first = max(0, len(frame.table.log) - size.height)
    lines = log_lines(frame, size.width, first, read)[-size.height :]
    # The indented tail of an entry says nothing without its start.
    return list(dropwhile(lambda line: line.plain.startswith(" "), lines)) or lines


def log_lines(frame: TableFrame, width: int, first: int = 0, read: int = 0) -> list[Content]:
    """The log from its `first` entry on, with a rule where each turn begins."""
    table, lines = frame.table, []
    for index, entry in enumerate(table.log[first:], first):
        text = Content.assemble(
            ("── " if table.opens_turn(index) else "", FAINT),
            (one_line(frame.names[entry.seat]), SEAT_COLOURS[entry.seat != frame.near]),
            (f" {one_line(entry.text)}", MUTED if index < read else ""),
        )
        head, *rest = wrapped(text, width - 1)
        lines += [head, *(line.pad_left(1) for line in rest)]
    return lines


def wrapped(text: Content, width: int) -> list[Content]:
    return [line.rstrip() for line in text.wrap(max(4, width))] or [text]


def _described(
    frame: TableFrame, spot: Spot, face: Face | None, pile: bool
) -> tuple[Content, list[Content]]:
    table = frame.table
    half, face = table.halves[spot.seat], face or table.at(spot)
    place = f"{one_line(frame.names[spot.seat])}: {zone_label(spot) or spot.zone}"
    if spot.zone == "deck" and face is None:
        facts = [counted(half.deck, "card"), half.deck_name, *half.notes]
        return Content(place), [Content(one_line(fact)) for fact in facts]
    if pile:
        count = counted(len(half.cards(spot.zone)), "card")
        return Content(place), [Content(count), Content.styled("Enter opens it.", MUTED)]
    if face is None:
        return Content(place), [Content.styled("Empty.", MUTED)]
    lying = "face-down" if face.face_down and spot.zone != "hand" else ""
    role = ROLES[face.role][1] if face.role else ""
    notes = filter(None, [face.posture if spot.zone == "monster" else lying, role, *face.notes])
    state = [
        Content.styled(face.strength, "bold"),
        Content.styled(one_line(", ".join(notes)), "$primary"),
    ]
    return Content.styled(one_line(face.name) or "A hidden card", COLOURS[face.category]), [
        Content.styled(one_line(face.line) or place, MUTED),
        Content("  ").join(filter(None, state)),
        Content(prose(face.text)),
    ]
