"""A whole table as lines of text, in as much detail as there is room for."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from textual.content import Content
from textual.geometry import Region

from coachbox.runlog.records.tabletop import FULL_LIFE, Spot, Tabletop, ZoneName
from coachbox.tui.cardgame.cards import FAINT, Highlight, box, compact, fitted, name_of, pointer
from coachbox.tui.widgets.words import MUTED, one_line

COMPACT_HEIGHT = 11
BOXES_HEIGHT = 27
PILES: tuple[ZoneName, ...] = ("deck", "graveyard", "banished")
SEAT_COLOURS = ("$primary", "$accent")
"""The colours of the near player and of the far one."""
_BOXES_WIDTH = 96
"""The least width for framed cards. Narrower frames show less of a name than a line does."""
_UNDIVIDED_HEIGHT = 6
"""The height at which the middle line is left out, to keep the monsters' names."""
_TALLEST_BOX, _WIDEST_BOX, _WIDEST_COMPACT = 7, 23, 26

_Cell = tuple[Spot | None, list[Content]]


class TableLayout:
    """Draws a table as `lines`, and notes in `regions` where each spot lies, row by row."""

    def __init__(
        self,
        table: Tabletop,
        names: Sequence[str],
        near: int,
        size: tuple[int, int],
        highlights: Mapping[Spot, Highlight],
    ) -> None:
        self._table, self._names, self._near = table, names, near
        self._highlights = defaultdict[Spot | None, Highlight](lambda: "")
        self._highlights |= {drawn_spot(spot): kind for spot, kind in highlights.items()}
        width, height = size
        boxed = height >= BOXES_HEIGHT and width >= _BOXES_WIDTH
        self._box_height = min(_TALLEST_BOX, (height - 3) // 6) if boxed else 0
        self._width = min(width, 6 * _WIDEST_BOX if boxed else 5 * _WIDEST_COMPACT)
        self._height = height
        middle = [] if height == _UNDIVIDED_HEIGHT else [self._divider()]
        rows = [*self._half(1 - near)[::-1], *middle, *self._half(near)]
        spare = height - sum(len(row[0][1]) for row in rows)
        gap = int(spare >= len(rows) - 1 and not boxed)
        self.lines = [Content()] * max(0, (spare - gap * (len(rows) - 1)) // 2)
        self.regions: dict[Spot, Region] = {}
        for row in rows:
            self._add(row, (width - self._width) // 2)
            self.lines += [Content()] * gap

    def _add(self, row: Sequence[_Cell], left: int) -> None:
        x, y, height = left, len(self.lines), len(row[0][1])
        for spot, lines in row:
            if spot:
                self.regions[spot] = Region(x, y, lines[0].cell_length, height)
            x += lines[0].cell_length
        for parts in zip(*(lines for _, lines in row), strict=True):
            self.lines.append(fitted(Content().join(parts), self._width).pad_left(left))

    def _half(self, seat: int) -> list[list[_Cell]]:
        """One player's rows, from the middle of the table outward."""
        if self._box_height:
            width, height = self._width // 6, self._box_height
            notes = [Content(f"· {one_line(note)}") for note in self._table.halves[seat].notes]
            aside = [
                *Content("\n").join(notes).stylize(MUTED).wrap(width - 1),
                *[Content()] * height,
            ]
            front = self._width // max(6, len(self._table.halves[seat].monsters) + 1)
            return [
                self._boxes(seat, "monster", front) + self._boxes(seat, "field", front),
                [*self._boxes(seat, "spell", width), (None, aside[:height])],
                self._hand_of_boxes(seat, width),
                self._player(seat),
            ]
        rows = [self._compact_row(seat, "monster", 2 if self._height >= _UNDIVIDED_HEIGHT else 1)]
        if self._height >= 9:
            rows.append(self._compact_row(seat, "spell", 1))
        if self._height >= COMPACT_HEIGHT:
            rows.append(self._compact_hand(seat))
        return [*rows, self._player(seat)]

    def _boxes(self, seat: int, zone: ZoneName, width: int) -> list[_Cell]:
        table, highlights = self._table, self._highlights
        return [
            (spot, box(table.at(spot), spot, highlights[spot], width, self._box_height))
            for spot in table.spots(seat, zone)
        ]

    def _compact_row(self, seat: int, zone: ZoneName, height: int) -> list[_Cell]:
        spots = self._table.spots(seat, zone)
        width = self._width // max(1, len(spots))
        cells: list[_Cell] = [
            (spot, compact(self._table.at(spot), spot, self._highlights[spot], width, height))
            for spot in spots
        ]
        return cells or [(None, [Content()] * height)]

    def _hand_of_boxes(self, seat: int, zone_width: int) -> list[_Cell]:
        count = len(self._table.halves[seat].hand)
        width = min(zone_width, 18, self._width // max(1, count))
        margin = Content(" " * ((self._width - count * width) // 2))
        return [(None, [margin] * self._box_height), *self._boxes(seat, "hand", width)]

    def _compact_hand(self, seat: int) -> list[_Cell]:
        hand = self._table.halves[seat].hand
        names = [name_of(face) if face.name else name_of(face)[:3] for face in hand]
        longest, room = max((name.cell_length for name in names), default=1), self._width - 6
        while longest > 1 and sum(min(longest, name.cell_length) + 1 for name in names) > room:
            longest -= 1
        cells: list[_Cell] = [(None, [Content.styled(" hand", MUTED)])]
        for spot, name in zip(self._table.spots(seat, "hand"), names, strict=True):
            highlight = self._highlights[spot]
            chip = name.truncate(longest, ellipsis=True)
            divided = spot.index and not highlight
            between = Content.styled("│", FAINT) if divided else pointer(highlight)
            cells.append((spot, [between + chip.stylize_before("on #444444" if highlight else "")]))
        return cells

    def _player(self, seat: int) -> list[_Cell]:
        half, roomy = self._table.halves[seat], self._width >= 100
        name = Content.styled(one_line(self._names[seat]), f"bold {self._colour(seat)}")
        longest = max(len(one_line(one)) for one in self._names)
        length = 24 if roomy else 10 if self._width >= 72 else 5
        filled = min(length, -(-max(0, half.life) * length // FULL_LIFE))
        health = "$success" if half.life > 4000 else "$warning" if half.life > 2000 else "$error"
        life = Content.assemble(
            " ",
            fitted(name, min(15, longest)),
            (f" {half.life:>4} ", "bold"),
            ("█" * filled, health),
            ("─" * (length - filled), FAINT),
        )
        cells: list[_Cell] = [(None, [life])]

        def count(word: str, number: int, zone: ZoneName | None = None) -> None:
            spot = zone and Spot(seat=seat, zone=zone, index=0)
            text = Content.assemble((word, MUTED), f" {number} " if roomy else f" {number}")
            cells.append((spot, [pointer(self._highlights[spot]) + text]))

        count("deck", half.deck, "deck")
        if self._height < COMPACT_HEIGHT:
            count("hand", len(half.hand))
        if self._height < 9:
            count("spells", sum(face is not None for face in half.spells))
        count("graveyard" if roomy else "grave", len(half.graveyard), "graveyard")
        if self._height >= COMPACT_HEIGHT:
            count("banished", len(half.banished), "banished")
        if self._height == _UNDIVIDED_HEIGHT and seat == self._table.turn_seat:
            turn = Content.styled(f" Turn {self._table.turn}", self._colour(seat))
            cells.append((None, [turn]))
        elif self._box_height:
            cells.append((None, [Content.styled(f" {one_line(half.deck_name)}", MUTED)]))
        elif self._height >= COMPACT_HEIGHT:
            field = Spot(seat=seat, zone="field", index=0)
            room = self._width - sum(lines[0].cell_length for _, lines in cells)
            card = compact(half.field, field, self._highlights[field], min(room, 24), 1)
            cells.append((field, card))
        return cells

    def _divider(self) -> list[_Cell]:
        table = self._table
        arrow = "▼" if table.turn_seat == self._near else "▲"
        whose = f"{arrow} {one_line(self._names[table.turn_seat])}"
        parts = [
            Content(f"Turn {table.turn}"),
            Content.styled(whose, f"bold {self._colour(table.turn_seat)}"),
            Content.styled(one_line(table.phase), "bold"),
        ]
        if table.chain:
            links = " ← ".join(map(one_line, table.chain))
            parts.append(Content.styled(f"§ {links}", "bold $primary"))
        if not self._box_height:
            halves = zip(self._names, table.halves, strict=True)
            notes = [f"{name}: {note}" for name, half in halves for note in half.notes]
            parts += [Content.styled(one_line(note), MUTED) for note in notes]
        words = Content.assemble(" ", Content("  ").join(parts), " ")
        words = words.truncate(max(1, self._width - 3), ellipsis=True)
        rule = "─" * (self._width - 3 - words.cell_length)
        return [(None, [Content.assemble((" ──", FAINT), words, (rule, FAINT))])]

    def _colour(self, seat: int) -> str:
        return SEAT_COLOURS[seat != self._near]


def drawn_spot(spot: Spot) -> Spot:
    """The spot as it is drawn: all cards of a pile share one place."""
    return spot.model_copy(update={"index": 0}) if spot.zone in PILES else spot
