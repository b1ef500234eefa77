"""Asking a person to rate items, and reading their answers from the ledger."""

import hashlib
from collections.abc import Sequence

from coachbox.runlog.records import events
from coachbox.runlog.records.ratings import Item, OpenItem, Rated, Rating, Shown, open_items, rated
from coachbox.trainers.evolution.population.genome import PromptGenome
from coachbox.trainers.evolution.rating.feedback import HumanFeedback
from coachbox.trainers.host import RunContext


class RatingRequests:
    """A run's items to rate. The open ones are in its events, and the answers in its ledger."""

    def __init__(self, context: RunContext) -> None:
        self.context = context
        self._ratings: list[Rated] = []

    @property
    def open(self) -> list[OpenItem]:
        return open_items(self.context.view.asks.values())

    @property
    def ratings(self) -> Sequence[Rated]:
        """Every answer so far, in order, whether undone or not."""
        self._ratings += filter(None, map(rated, self.context.answers[len(self._ratings) :]))
        return self._ratings

    def items(self) -> dict[str, Item]:
        """Everything that is open or answered, by id."""
        # Open ones first: one that is answered meanwhile is then seen twice, and never missed.
        return dict(self.open) | {one.ask_id: one.item for one in self.ratings}

    def post(self, item: Item, ask_id: str | None = None) -> str:
        """Ask for a rating, unless this id has been asked before. Returns the id."""
        digest = hashlib.sha256(item.model_dump_json().encode()).hexdigest()[:8]
        ask_id = ask_id or f"{len(self.items()) + 1}-{digest}"
        is_pair = len(item.responses) > 1
        question = "Which response is better?" if is_pair else "How good is this response?"
        self.context.post(ask_id, question, data=item.model_dump(mode="json"))
        return ask_id

    def withdraw(self, purpose: str) -> None:
        for ask_id, item in self.open:
            if item.purpose == purpose:
                self.context.emit(events.Withdrawn(ask_id=ask_id))


def as_shown(genome: PromptGenome, text: str) -> Shown:
    return Shown(text=text, prompt_id=genome.id, sections=genome.sections, examples=genome.examples)


def as_feedback(rating: Rating) -> HumanFeedback:
    return HumanFeedback(
        rating=rating.stars,
        thumbs_up=None if rating.thumb is None else rating.thumb == "up",
        preference=rating.prefer,
        time_spent=rating.seconds,
        comment=rating.comment.strip(),
    )
