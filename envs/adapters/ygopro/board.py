"""ygoenv's bytes as a `Tabletop`, with the names and texts of the user's card database."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from coachbox.envs.adapters.ygopro import wording
from coachbox.envs.adapters.ygopro.cards import card_texts
from coachbox.envs.adapters.ygopro.engine import Moment
from coachbox.envs.adapters.ygopro.wording import CardRow, OptionRow
from coachbox.envs.core.host_env import Ending
from coachbox.runlog.records.tabletop import (
    Choice,
    Face,
    Half,
    Spot,
    TableLogEntry,
    Tabletop,
)

_MAIN_ZONES, _FIELD_ZONE, _LAST_COUNTED_TURN = 5, 6, 16


class _Happening(NamedTuple):
    turn: int
    seat: int
    text: str
    """`{card}` stands for the name."""
    number: int = 0
    secret: bool = False


class Board:
    """Follows one duel. ygoenv shows only decisions, so the log has no forced move or effect."""

    def __init__(self, database: Path, passcodes: Sequence[int], deck_names: Sequence[str]) -> None:
        self._database, self._passcodes, self._deck_names = database, passcodes, deck_names
        self._known: dict[int, list[str]] = {}
        self._log: list[_Happening] = []
        self._lives, self._turn, self._turn_seat = [8000, 8000], 0, 1

    def show(self, moment: Moment) -> None:
        self._now, state, seat = moment, moment.seen["global_"].tolist(), moment.seat
        for player, at in (seat, 0), (1 - seat, 2):
            life = 256 * state[at] + state[at + 1]
            if state[4] and (change := life - self._lives[player]):
                self._lives[player] = life
                words = f"{'gained' if change > 0 else 'lost'} {abs(change)} LP"
                self._log.append(_Happening(self._turn, player, words))
        turn_seat = seat if state[7] else 1 - seat
        uncounted = state[4] == _LAST_COUNTED_TURN and turn_seat != self._turn_seat
        if (turn := max(state[4], self._turn + uncounted)) > self._turn:
            self._turn, self._turn_seat = turn, turn_seat
            self._log.append(_Happening(turn, turn_seat, f"began turn {turn}"))

    def note(self, chosen: int) -> None:
        """Log the option that the player to move takes."""
        option = OptionRow.of(self._now.seen["actions_"][chosen])
        if act := wording.ACTS.get(option.act):
            secret = act.kind.startswith("set")
            self._log.append(
                _Happening(self._turn, self._now.seat, act.done, option.number, secret)
            )

    def culprit(self) -> str:
        """The decks, and the last card that was played, which most often causes an abort."""
        last = next((one for one in reversed(self._log) if one.number), None)
        if last is None:
            return " against ".join(self._deck_names)
        own, other = self._deck_names[last.seat], self._deck_names[1 - last.seat]
        return f"{own} against {other}, after it {self._words(last, None)}"

    def tabletop(self, viewer: int | None) -> Tabletop:
        now = self._now
        cards = [CardRow.of(row) for row in now.seen["cards_"] if row[2]]
        faces = [self._face(card, self._sees(viewer, card)) for card in cards]
        spots = self._spots(cards)
        first, second = (self._half(seat, viewer, cards, faces) for seat in (0, 1))
        asked = viewer in (None, now.seat)
        options = [*map(OptionRow.of, now.seen["actions_"][: now.num_options * asked])]
        return Tabletop(
            halves=(first, second),
            turn=self._turn,
            turn_seat=self._turn_seat,
            phase=wording.PHASES[now.seen["global_"][5]],
            log=tuple(
                TableLogEntry(turn=one.turn, seat=one.seat, text=self._words(one, viewer))
                for one in self._log
            ),
            to_move=now.seat if asked else None,
            prompt=wording.PROMPTS.get(options[0].question, "Choose") if options else "",
            choices=tuple(
                self._choice(index, option, cards, faces, spots)
                for index, option in enumerate(options)
            ),
        )

    def final(self, viewer: int | None, winner: int | None, ending: Ending) -> Tabletop:
        """The table before the last move, since ygoenv shows none after it."""
        table = self.tabletop(viewer).unasked()
        halves = list(table.halves)
        if winner is not None and ending.reason == "life points":
            halves[1 - winner] = halves[1 - winner].model_copy(update={"life": 0})
        end = {"winner": winner, "ending": ending.reason, "fault": ending.fault}
        return table.model_copy(update={"halves": (*halves,), **end})

    def _seat_of(self, card: CardRow) -> int:
        return self._now.seat ^ card.theirs

    def _sees(self, viewer: int | None, card: CardRow) -> bool:
        public = not card.face_down and card.zone not in ("deck", "hand", "extra")
        return public or viewer in (None, self._seat_of(card))

    def _texts(self, number: int) -> list[str]:
        if number not in self._known:
            code = self._passcodes[number - 1]
            self._known[number] = card_texts(self._database, [code]).get(code, [str(code)])
        return self._known[number]

    def _words(self, one: _Happening, viewer: int | None) -> str:
        known = one.number and not (one.secret and viewer == 1 - one.seat)
        return one.text.format(card=self._texts(one.number)[0] if known else "a card")

    def _face(self, card: CardRow, seen: bool) -> Face:
        lying: dict[str, Any] = {
            "face_down": card.face_down and not (seen and card.zone in ("deck", "hand", "extra")),
            "sideways": card.zone == "monster" and card.defending,
        }
        if not (seen and card.number):
            return Face(**lying)
        name, *texts = self._texts(card.number)
        return Face(name=name, text="".join(texts[:1]), **card.printed, **lying)

    def _spots(self, cards: Sequence[CardRow]) -> list[Spot | None]:
        spots: list[Spot | None] = []
        for at, card in enumerate(cards):
            zone, index = card.zone, card.place - 1
            if zone == "spell" and card.place >= _FIELD_ZONE:
                zone, index = "field", 0
            elif zone not in ("monster", "spell"):
                index = sum((one.zone, one.theirs) == (zone, card.theirs) for one in cards[:at])
            drawn = zone not in ("deck", "extra") and not card.is_material
            place: dict[str, Any] = {"seat": self._seat_of(card), "zone": zone, "index": index}
            spots.append(Spot(**place) if drawn else None)
        return spots

    def _half(
        self, seat: int, viewer: int | None, cards: Sequence[CardRow], faces: Sequence[Face]
    ) -> Half:
        own = [pair for pair in zip(cards, faces, strict=True) if self._seat_of(pair[0]) == seat]

        def pile(zone: str) -> tuple[Face, ...]:
            return tuple(face for card, face in own if card.zone == zone)

        def placed(zone: str, place: int) -> Face | None:
            here = [pair for pair in own if (pair[0].zone, pair[0].place) == (zone, place)]
            under = [f"material: {face.name}" for card, face in here if card.is_material]
            top = next((face for card, face in here if not card.is_material), None)
            return top and top.model_copy(update={"notes": (*top.notes, *under)})

        monsters = [placed("monster", place) for place in range(1, _MAIN_ZONES + 3)]
        while len(monsters) > _MAIN_ZONES and not monsters[-1]:  # An empty Extra Monster Zone.
            monsters.pop()
        return Half(
            deck_name=self._deck_names[seat] if viewer in (None, seat) else "",
            life=self._lives[seat],
            deck=len(pile("deck")),
            hand=pile("hand"),
            monsters=tuple(monsters),
            spells=tuple(placed("spell", place) for place in range(1, _MAIN_ZONES + 1)),
            field=placed("spell", _FIELD_ZONE),
            graveyard=pile("graveyard"),
            banished=pile("banished"),
            notes=(f"Extra Deck {len(pile('extra'))}",) if pile("extra") else (),
        )

    def _choice(
        self,
        index: int,
        option: OptionRow,
        cards: Sequence[CardRow],
        faces: Sequence[Face],
        spots: Sequence[Spot | None],
    ) -> Choice:
        at, face, spot, named = option.row - 1, None, None, ""
        texts = self._texts(option.number) if option.number else [""]
        if 0 <= at < len(cards):
            face, spot = faces[at], spots[at]
            named = f"{face.name or 'a hidden card'}{cards[at].where}"
        elif option.number:
            face, named = Face(name=texts[0], text="".join(texts[1:2])), texts[0]
        kind, label = option.words(named, effects=texts[2:] if face and face.name else [])
        return Choice(
            kind=kind, label=label, spot=spot, card=None if spot else face, actions=(index,)
        )
