"""One person rating a run, in a terminal or a browser."""

from abc import ABC, abstractmethod
from typing import Literal

from coachbox.runlog.errors import RunError
from coachbox.runlog.reading.follow import Follower
from coachbox.runlog.records.population import PopulationView
from coachbox.runlog.records.ratings import Finish, OwnQuery, Rating, Undo, within_limit
from coachbox.runlog.steering.commands import Answer, Edit, waiting_commands
from coachbox.runlog.steering.outbox import Draft, Outbox
from coachbox.runlog.steering.rating_queue import Open, RatingQueue, undone_by
from coachbox.runlog.storage.provenance import user_name

RaterAction = Literal["rate", "comment", "undo", "query", "finish"]


class RatingSession(ABC):
    """Sends a rater's commands to the run, and reports what became of them."""

    def __init__(
        self, follower: Follower, outbox: Outbox, *, readonly: bool = False, name: str | None = None
    ) -> None:
        self._follower, self._outbox = follower, outbox
        self.readonly = readonly
        self.name = name or user_name()
        self.queue = RatingQueue(follower, outbox)
        self.receipt = ""
        """The result of the rater's last action, in a few words."""
        self._finishing = False

    @abstractmethod
    def tell(self, message: str, *, failed: bool = False) -> None:
        """Show something that the rater should not miss."""

    def allows(self, action: RaterAction, board: PopulationView) -> bool | None:
        """False if this viewer never can do it, and None if it can't just now."""
        if self.readonly or not board.rated or self._follower.state == "finished":
            return False
        current = self.queue.current
        if action in ("rate", "comment"):
            return current is not None or None
        if action == "undo":
            return True
        if board.phase in ("test", "done") or (current and current.item.purpose == "test"):
            return False
        return "finish" not in self._on_the_way() or None

    @property
    def status(self) -> str:
        """The commands that the host has not yet taken, in words."""
        kinds = self._on_the_way()
        return self._outbox.status(self._follower, kinds.pop() if len(kinds) == 1 else "command")

    @property
    def comment(self) -> str:
        """The comment that will be sent with the current item's rating."""
        draft = self.queue.current and self._comment_on(self.queue.current)
        return draft.text.strip() if draft else ""

    def catch_up(self) -> None:
        """Call at every poll, once the run's events are read."""
        before, comment = self.queue.current, self.comment
        self.queue.advance()
        if before and before != self.queue.current and not self.readonly:
            self.receipt = "" if self._finishing else "The last item was closed"
            if comment:
                self.tell("That item is closed. Your comment stays in the run's drafts/.")

    def rate(self, verdict: Rating, seconds: float) -> None:
        """Give the current item a verdict, and move on only once that is on the disk."""
        if (current := self.queue.current) is None:
            return
        draft = self._comment_on(current)
        try:
            self._refuse_second_answer(current.ask_id)
            more = {"comment": within_limit(self.comment), "seconds": round(seconds, 2)}
            self._send(verdict.model_copy(update=more).as_command(current.ask_id), draft)
        except RunError as error:
            self.receipt = "Not saved"
            self.tell(f"Not saved. {error}", failed=True)
        else:
            idle = not self._follower.alive or self._follower.state == "paused"
            self.receipt = f"Saved {verdict.in_words}{', counts on resume' if idle else ''}"
        self.queue.advance()

    def undo(self) -> None:
        try:
            latest = self.queue.latest_rating(self.name)
            if latest is None:
                self.receipt = "Nothing to undo"
                return
            ask_id, rating = latest
            self._send(Undo(ask_id=ask_id).as_command())
        except (RunError, OSError) as error:
            self.tell(f"Not undone. {error}", failed=True)
            return
        if rating.comment:  # It comes back with its item.
            self._outbox.keep(Draft(kind="comment", row=ask_id, text=rating.comment))
        self.receipt = f"Undid {rating.in_words}"
        self.queue.recalled = ask_id
        self.queue.advance()

    def send_query(self, draft: Draft) -> None:
        """Have a query of the rater's own answered. Raises `RunError`."""
        self._send(OwnQuery(text=within_limit(draft.text.strip())).as_command(), draft)
        self.receipt = "Your query is sent"

    def end_training(self) -> None:
        try:
            self._send(Finish().as_command())
            self._finishing = True
        except RunError as error:
            self.tell(str(error), failed=True)

    def hear(self, command: Answer | Edit, refusal: str) -> None:
        """Report that the host refused a command. A refused query comes back as a draft instead."""
        self.receipt = ""
        if isinstance(command, Answer):
            self.tell(f"Your rating was refused: {refusal}", failed=True)
        elif command.name in ("undo", "finish"):
            self.tell(f"The {command.name} was refused: {refusal}", failed=True)
            if undone_by(command) == self.queue.recalled:
                self.queue.recalled = None

    def _comment_on(self, one: Open) -> Draft | None:
        unsent = self._outbox.unsent
        return unsent("comment", one.ask_id) or unsent("comment", one.item.redo_of)

    def _on_the_way(self) -> set[str]:
        waiting = self._outbox.waiting.values()
        return {"rating" if isinstance(one, Answer) else one.name for one in waiting}

    def _refuse_second_answer(self, ask_id: str) -> None:
        """Refuse a second answer to an item while there is no host to do so."""
        if self._follower.alive:
            return
        for _, command in waiting_commands(self._follower.run):
            if isinstance(command, Answer) and command.ask_id == ask_id:
                self._outbox.waiting[command.id] = command
                raise RunError(f"{command.by} has rated that item already.")

    def _send(self, command: Answer | Edit, draft: Draft | None = None) -> None:
        if self._follower.state == "finished":  # It may have finished behind a dialog.
            raise RunError("The run has finished, and takes nothing more.")
        self._outbox.send(command.model_copy(update={"by": self.name}), draft)
