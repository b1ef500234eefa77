"""A person's ratings: what is shown, what they can answer, and what else they can ask for.

An `Item` is the `data` of an `Asked` event, and a `Rating` the `value` of its `Answer`. The ledger
keeps the two together, so a rating is tied to the exact text that was shown.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, ValidationError, model_validator

from coachbox.runlog.errors import RunError
from coachbox.runlog.records.events import Asked, Record, parse_event
from coachbox.runlog.steering.commands import Answer, Edit, waiting_commands
from coachbox.runlog.storage.directory import RunDirectory
from coachbox.runlog.storage.journal import read_lines
from coachbox.runlog.storage.ledger import Entry, read_ledger

MAX_TEXT = 20_000


class Shown(Record):
    """A response, and the prompt behind it, which a rater must not be shown."""

    text: str
    prompt_id: str
    sections: dict[str, str]
    examples: tuple[tuple[str, str], ...] = ()


class Item(Record):
    """One response to rate, or two to compare."""

    form: Literal["rating"] = "rating"
    query: str
    responses: tuple[Shown, ...] = Field(min_length=1, max_length=2)
    purpose: Literal["training", "test"] = "training"
    """`test` compares the champion with the start, and is never learned from."""
    own_query: bool = False
    redo_of: str | None = None
    """The ask whose answer was undone."""

    @property
    def notes(self) -> list[str]:
        """What sets it apart, for its rater."""
        notes = {
            "blind test": self.purpose == "test",
            "your own": self.own_query,
            "again": self.redo_of is not None,
        }
        return [note for note, applies in notes.items() if applies]

    @classmethod
    def of(cls, data: object) -> Self | None:
        """The item in an ask's data, unless the ask is of another sort."""
        try:
            return cls.model_validate(data) if isinstance(data, dict) and "form" in data else None
        except ValidationError:
            return None


class Rating(Record):
    """Stars or a thumb for one response, a preference for two, or none of them for a skip."""

    model_config = Record.model_config | {"extra": "forbid"}

    stars: Annotated[int, Field(ge=1, le=5)] | None = None
    thumb: Literal["up", "down"] | None = None
    prefer: Literal["a", "b", "tie"] | None = None
    comment: str = Field(default="", max_length=MAX_TEXT)
    seconds: float | None = Field(default=None, ge=0)
    """How long the item was on the screen."""

    @model_validator(mode="after")
    def _one_verdict(self) -> Self:
        if sum(verdict is not None for verdict in (self.stars, self.thumb, self.prefer)) > 1:
            raise ValueError("give only one of stars, thumb and prefer")
        return self

    @property
    def skipped(self) -> bool:
        return self.stars is None and self.thumb is None and self.prefer is None

    def suits(self, responses: int) -> bool:
        """Whether it can be given to an item with so many responses."""
        return self.skipped or (self.prefer is not None) == (responses == 2)

    @property
    def in_words(self) -> str:
        if self.stars:
            return "★" * self.stars + "☆" * (5 - self.stars)
        if self.thumb:
            return f"thumb {self.thumb}"
        return {"a": "A", "b": "B", "tie": "a tie", None: "a skip"}[self.prefer]

    def as_command(self, ask_id: str) -> Answer:
        """The command that gives this rating."""
        return Answer(ask_id=ask_id, value=self.model_dump(mode="json", exclude_defaults=True))


class Undo(Record):
    """Take a rating back. Its item is asked again, with `redo_of` set."""

    ask_id: str

    def as_command(self) -> Edit:
        return Edit(name="undo", value=self.model_dump())


class OwnQuery(Record):
    """Have a query of one's own answered next."""

    text: str = Field(min_length=1, max_length=MAX_TEXT)

    def as_command(self) -> Edit:
        return Edit(name="query", value=self.model_dump())


class OpenItem(NamedTuple):
    """An item that waits for its rating."""

    ask_id: str
    item: Item


class Rated(NamedTuple):
    """A rating in the ledger."""

    ask_id: str
    by: str
    item: Item
    rating: Rating


def within_limit(text: str) -> str:
    """A comment or a query, or `RunError` if it is too long."""
    if len(text) > MAX_TEXT:
        raise RunError(f"The text has {len(text):,} characters. Shorten it to {MAX_TEXT:,}.")
    return text


def problem_with(value: object, item: Item) -> str | None:
    """Why an answer is no rating of this item."""
    try:
        rating = Rating.model_validate(value)
    except ValidationError as error:
        return f"it is not a rating: {error.errors()[0]['msg']}"
    if not rating.suits(len(item.responses)):
        return "two responses take a preference, and one takes stars or a thumb"
    return None


def rated(answer: Answer) -> Rated | None:
    """An answer as a rating, if it is one."""
    item = Item.of(answer.about)
    if item is None:
        return None
    return Rated(answer.ask_id, answer.by, item, Rating.model_validate(answer.value))


def undone_by(entry: Entry) -> str | None:
    """The ask whose rating an entry takes back, if it is an undo."""
    if isinstance(entry, Edit) and entry.name == "undo":
        with suppress(ValidationError):
            return Undo.model_validate(entry.value).ask_id
    return None


def standing_ratings(entries: Iterable[Entry]) -> list[Rated]:
    """A ledger's ratings in order, skips included, without those that were undone."""
    ratings: dict[str, Rated] = {}
    for entry in entries:
        if isinstance(entry, Answer) and (one := rated(entry)):
            ratings[one.ask_id] = one
        elif ask_id := undone_by(entry):
            ratings.pop(ask_id, None)
    return list(ratings.values())


def read_ratings(run: RunDirectory) -> list[Rated]:
    """A run's standing ratings, with those waiting in `commands/` that a host would accept."""
    # Read first, since a host moves each from here to the ledger.
    waiting = [command for _, command in waiting_commands(run)]
    entries = read_ledger(run.ledger)
    lines = read_lines(run.events) if waiting else ()
    asks = (parse_event(line) for line in lines if b'"asked"' in line)
    unanswered = {ask.ask_id: ask.data for ask in asks if isinstance(ask, Asked)}
    for entry in entries:
        if isinstance(entry, Answer):
            unanswered.pop(entry.ask_id, None)
    for command in waiting:
        if isinstance(command, Answer):
            item = Item.of(unanswered.get(command.ask_id))
            if item and not problem_with(command.value, item):
                entries.append(command.model_copy(update={"about": unanswered.pop(command.ask_id)}))
        elif isinstance(command, Edit):  # It does no harm if it is in the ledger already.
            entries.append(command)
    return standing_ratings(entries)


def open_items(asks: Iterable[Asked]) -> list[OpenItem]:
    """The asks that are for ratings, in the order in which to show them."""
    items = [OpenItem(asked.ask_id, item) for asked in asks if (item := Item.of(asked.data))]
    return sorted(items, key=lambda one: (one.item.redo_of is None, not one.item.own_query))
