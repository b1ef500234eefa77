"""What stands beside a card game's table: the choices, the card in focus and the log."""

from collections.abc import Sequence
from itertools import dropwhile

from textual.content import Content
from textual.widget import Widget

from coachbox.runlog.reading.formatting import counted
from coachbox.runlog.records.play import TableMoment
from coachbox.runlog.records.tabletop import Choice, Face, Spot
from coachbox.tui.cardgame.cards import COLOURS, FAINT, ROLES, zone_label
from coachbox.tui.cardgame.layout import SEAT_COLOURS
from coachbox.tui.widgets.words import MUTED, one_line, prose, retitle, title

SHORTCUTS = {"pass": "p", "battle_phase": "b", "main_phase_2": "m", "end_turn": "e"}
"""The key for each kind of choice that has one."""
_SHORT_LABELS = {"p": "Pass", "b": "Battle", "m": "Main 2", "e": "End"}


class TablePane(Widget):
    """A pane that wraps its own lines."""

    DEFAULT_CSS = "TablePane { text-wrap: nowrap; text-overflow: clip; }"

    def __init__(self) -> None:
        super().__init__(classes="pane")


class ChoiceList(TablePane):
    """A question, and its numbered answers."""

    _shown: tuple[str, Sequence[Choice], int | None, bool] = ("", (), None, False)

    def show(self, prompt: str, choices: Sequence[Choice], at: int | None, *, keyed: bool) -> None:
        """`at` is the one in focus. `keyed` shows the keys that take a choice at once."""
        self._shown = (prompt, choices, at, keyed)
        self.refresh()

    def render(self) -> Content:
        (prompt, choices, at, keyed), (width, height) = self._shown, self.size
        head = wrapped(Content.styled(one_line(prompt), MUTED), width) if prompt else []
        digits, rows, middle = len(str(len(choices))), [], 0
        for index, choice in enumerate(choices):
            here, key = index == at, SHORTCUTS.get(choice.kind) if keyed else None
            label = Content.styled(one_line(choice.label), "bold $accent" * here)
            label += Content.styled(f"  {key}" if key else "", "bold $accent")
            number = f"{'▸' if here else ' '}{index + 1:>{digits}} "
            for line in wrapped(label, width - len(number)):
                rows.append((index, Content.styled(number, "$accent" if here else MUTED) + line))
                number = " " * len(number)
            middle = len(rows) - 1 if here else middle
        room = height - len(head)
        if len(rows) <= room:
            return Content("\n").join([*head, *(line for _, line in rows)])
        room = max(1, room - 1)
        first = max(0, min(middle - room // 2, len(rows) - room))
        shown = rows[first : first + room]
        unseen = (("↑", shown[0][0]), ("↓", len(choices) - 1 - shown[-1][0]))
        more = "  ".join(f"{arrow} {count} more" for arrow, count in unseen if count)
        foot = Content.styled(f" {more}", MUTED)
        for choice in choices[shown[-1][0] + 1 :] if keyed else ():
            if key := SHORTCUTS.get(choice.kind):
                hint = Content.assemble((f"  {key} ", "bold $accent"), _SHORT_LABELS[key])
                foot += hint if foot.cell_length + hint.cell_length <= width else ""
        return Content("\n").join([*head, *(line for _, line in shown), foot])


class CardPane(Widget):
    """All that the viewer may know of what lies at one spot."""

    DEFAULT_CSS = "CardPane { height: auto; min-height: 4; }"

    _text = Content()

    def __init__(self) -> None:
        super().__init__(classes="pane")

    def show(
        self,
        moment: TableMoment,
        spot: Spot | None,
        face: Face | None = None,
        *,
        pile: bool = False,
    ) -> None:
        """`face` is for a card that the table does not show. `pile` takes the spot's whole pile."""
        name, lines = _described(moment, spot, face, pile=pile) if spot else (Content("Card"), [])
        retitle(self, Content.assemble(" ", name, " "))
        if not (text := Content("\n").join(line for line in lines if line)).is_same(self._text):
            self._text = text
            self.refresh(layout=True)

    def render(self) -> Content:
        return self._text


class TableLog(TablePane):
    """The latest entries. Those that the viewer has had time to read are quieter."""

    _moment: TableMoment | None = None
    _read = 0

    def show(self, moment: TableMoment, read: int) -> None:
        retitle(self, title("Log"))
        self._moment, self._read = moment, read
        self.refresh()

    def render(self) -> Content:
        if (moment := self._moment) is None or not self.size:
            return Content()
        width, height = self.size
        first = max(0, len(moment["table"].log) - height)
        lines = log_lines(moment, width, first, self._read)[-height:]
        # The indented tail of an entry says nothing without its start.
        whole = list(dropwhile(lambda line: line.plain.startswith(" "), lines))
        return Content("\n").join(whole or lines)


def log_lines(moment: TableMoment, width: int, first: int = 0, read: int = 0) -> list[Content]:
    """The log from its `first` entry on, with a rule where each turn begins."""
    table, lines = moment["table"], []
    for index, entry in enumerate(table.log[first:], first):
        text = Content.assemble(
            ("── " * table.opens_turn(index), FAINT),
            (one_line(moment["names"][entry.seat]), SEAT_COLOURS[entry.seat != moment["near"]]),
            (f" {one_line(entry.text)}", MUTED if index < read else ""),
        )
        head, *rest = wrapped(text, width - 1)
        lines += [head, *(line.pad_left(1) for line in rest)]
    return lines


def wrapped(text: Content, width: int) -> list[Content]:
    return [line.rstrip() for line in text.wrap(max(4, width))] or [text]


def _described(
    moment: TableMoment, spot: Spot, face: Face | None, *, pile: bool
) -> tuple[Content, list[Content]]:
    table = moment["table"]
    half, face = table.halves[spot.seat], face or table.at(spot)
    place = f"{one_line(moment['names'][spot.seat])}: {zone_label(spot) or spot.zone}"
    if spot.zone == "deck" and face is None:
        facts = [counted(half.deck, "card"), half.deck_name, *half.notes]
        return Content(place), [Content(one_line(fact)) for fact in facts]
    if pile:
        count = counted(len(half.cards(spot.zone)), "card")
        return Content(place), [Content(count), Content.styled("Enter opens it.", MUTED)]
    if face is None:
        return Content(place), [Content.styled("Empty.", MUTED)]
    lying = (
        face.posture
        if spot.zone == "monster"
        else "face-down" * (face.face_down and spot.zone != "hand")
    )
    state = [lying, ROLES[face.role][1] if face.role else "", *face.notes]
    return Content.styled(one_line(face.name) or "A hidden card", COLOURS[face.category]), [
        Content.styled(one_line(face.line) or place, MUTED),
        Content("  ").join(
            part
            for part in (
                Content.styled(face.strength, "bold"),
                Content.styled(one_line(", ".join(filter(None, state))), "$primary"),
            )
            if part
        ),
        Content(prose(face.text)),
    ]
