"""What the rating page sends, and what it is given to show."""

from typing import Literal, Protocol, Self

from coachbox.runlog.records.events import Record
from coachbox.runlog.records.ratings import Rating
from coachbox.runlog.steering.rating_session import Deed


class PageRequest(Record):
    """A verdict or a comment names the item on the page, so it can never reach another."""

    deed: Deed | Literal["look", "others"] = "look"
    ask_id: str = ""
    rating: Rating = Rating()
    text: str = ""
    heard: int | None = None
    """The number of notices that the page has had. A new page gets none from before it."""


class PageItem(Record):
    """An item, with nothing of the prompts behind it."""

    ask_id: str
    query: str
    responses: tuple[str, ...]
    notes: tuple[str, ...] = ()
    comment: str = ""


class PageState(Record):
    """All that the page shows. Every string is plain text."""

    state: str = ""
    progress: str = ""
    fraction: float | None = None
    card: PageItem | None = None
    ready: int = 0
    """How many more items there are."""
    news: str = ""
    """What is happening, if there is no item or the run has halted."""
    advice: str = ""
    receipt: str = ""
    """What came of the last key."""
    status: str = ""
    """What is still on its way."""
    deeds: tuple[str, ...] = ()
    """What can be done now."""
    unsent_query: str = ""
    notices: tuple[str, ...] = ()
    heard: int = 0

    def telling(self, notices: list[str], request: PageRequest) -> Self:
        """With those of a booth's notices that the page has not had."""
        new = () if request.heard is None else tuple(notices[request.heard :])
        return self.model_copy(update={"notices": new, "heard": len(notices)})


class PageBackend(Protocol):
    """Whatever wants ratings from the page."""

    def act(self, request: PageRequest) -> PageState:
        """Do what is asked, and say how things then stand. Any thread may call it."""
