"""The rating desk: putting items before a person, and reading their answers from the ledger."""

import hashlib
from collections.abc import Sequence

from coachbox.runlog.errors import RefusedError
from coachbox.runlog.records import events
from coachbox.runlog.records.ratings import Item, Rated, Rating, Shown, open_items, rated
from coachbox.trainers.evolution.actor_critic.candidates import Candidate
from coachbox.trainers.evolution.population.genome import PromptGenome
from coachbox.trainers.evolution.rating.feedback import HumanFeedback
from coachbox.trainers.host import RunContext


class RatingRequests:
    """It has no state of its own: open items are in the events, and answers in the ledger."""

    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._ratings: list[Rated] = []

    @property
    def open(self) -> list[tuple[str, Item]]:
        return open_items(self._context.view.asks.values())

    @property
    def ratings(self) -> Sequence[Rated]:
        """Every answer so far, in order, whether undone or not."""
        self._ratings += filter(None, map(rated, self._context.answers[len(self._ratings) :]))
        return self._ratings

    def items(self) -> dict[str, Item]:
        """Everything that is open or answered, by id."""
        # Open ones first: one that is answered meanwhile is then seen twice, and never missed.
        return dict(self.open) | {one.ask_id: one.item for one in self.ratings}

    def post(self, item: Item, ask_id: str | None = None) -> str:
        """Ask for a rating, unless it has been under this id."""
        digest = hashlib.sha256(item.model_dump_json().encode()).hexdigest()[:8]
        ask_id = ask_id or f"{len(self.items()) + 1}-{digest}"
        question = (
            "Which response is better?" if item.responses[1:] else "How good is this response?"
        )
        self._context.post(ask_id, question, data=item.model_dump(mode="json"))
        return ask_id

    def warn(self, message: str) -> None:
        self._context.log(message, "warning")

    def find(self, ask_id: str) -> Rated:
        for one in self.ratings:
            if one.ask_id == ask_id:
                return one
        raise RefusedError(f"there is no rating under the id {ask_id}")

    def ask_again(self, one: Rated) -> None:
        self.post(one.item.model_copy(update={"redo_of": one.ask_id}), f"{one.ask_id}+")

    def withdraw(self, purpose: str) -> None:
        for ask_id, item in self.open:
            if item.purpose == purpose:
                self._context.emit(events.Withdrawn(ask_id=ask_id))


def as_shown(candidate: Candidate) -> Shown:
    genome = candidate.genome
    return Shown(
        text=candidate.response,
        prompt_id=genome.id,
        sections=genome.sections,
        examples=genome.examples,
    )


def as_candidate(shown: Shown, query: str) -> Candidate:
    return Candidate(PromptGenome(shown.sections, shown.examples), query, shown.text)


def as_feedback(rating: Rating) -> HumanFeedback:
    return HumanFeedback(
        rating=rating.stars,
        thumbs_up=None if rating.thumb is None else rating.thumb == "up",
        preference=rating.prefer,
        time_spent=rating.seconds,
        comment=rating.comment.strip(),
    )
