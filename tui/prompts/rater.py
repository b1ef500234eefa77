"""Rating from the keyboard: what a rater may do now, and how each thing is done."""

from collections import Counter
from typing import Literal

from textual.screen import Screen
from textual.widget import AwaitMount

from coachbox.runlog import Follower, RunError
from coachbox.runlog.board import Board
from coachbox.runlog.commands import Answer, Edit
from coachbox.runlog.ratings import MAX_TEXT, Finish, OwnQuery, Rating, Undo
from coachbox.tui.confirm import Confirm
from coachbox.tui.editor import Editor
from coachbox.tui.outbox import Draft, Outbox
from coachbox.tui.prompts.rating_queue import Open, RatingQueue, undone_by
from coachbox.tui.words import plural, tell

Deed = Literal["rate", "comment", "undo", "query", "finish"]


class Rater:
    """Opens the dialogs, sends the commands and tells the user what became of them."""

    def __init__(
        self, screen: Screen[None], follower: Follower, outbox: Outbox, *, readonly: bool
    ) -> None:
        self._screen, self._follower, self._outbox = screen, follower, outbox
        self.readonly = readonly
        self.queue = RatingQueue(follower, outbox)
        self.receipt = ""
        """What came of the last key."""
        self._finishing = False

    def allows(self, deed: Deed, board: Board) -> bool | None:
        """False if this viewer never can do it, and None if it can't just now."""
        if self.readonly or not board.rated or self._follower.state == "finished":
            return False
        current = self.queue.current
        if deed in ("rate", "comment"):
            return current is not None or None
        if deed == "undo":
            return True
        if board.phase in ("test", "done") or (current and current.item.purpose == "test"):
            return False
        return "finish" not in self._on_the_way() or None

    @property
    def status(self) -> str:
        """What is still on its way."""
        waiting = self._on_the_way()
        if not waiting:
            return ""
        name, count = next(iter(waiting.items()))
        what = plural(count, name) if len(waiting) == 1 else plural(waiting.total(), "command")
        if self._follower.state == "finished":
            return f"{what} came too late"
        return f"{what} {'on the way' if self._follower.alive else 'held for resume'}"

    @property
    def comment(self) -> str:
        """What will go with the verdict on the current item."""
        draft = self.queue.current and self._comment_on(self.queue.current)
        return draft.text.strip() if draft else ""

    def catch_up(self) -> None:
        """Call at every poll, once the run's events are read."""
        before, comment = self.queue.current, self.comment
        self.queue.advance()
        if before and before != self.queue.current and not self.readonly:
            self.receipt = "" if self._finishing else "The last item was closed"
            if comment:
                tell(self._screen, "That item is closed. Your comment stays in the run's drafts/.")
        if self._outbox.returned and self._screen.is_active:
            draft = self._outbox.returned.popleft()
            if draft.kind == "query":
                self.write_query(draft)

    def rate(self, verdict: Rating, seconds: float) -> None:
        """Give the current item a verdict, and move on only once that is on the disk."""
        if (current := self.queue.current) is None:
            return
        try:
            more = {"comment": _within_limit(self.comment), "seconds": round(seconds, 2)}
            command = verdict.model_copy(update=more).as_command(current.ask_id)
            self._send(command, self._comment_on(current))
        except RunError as error:
            self.receipt = "Not saved"
            tell(self._screen, f"Not saved. {error}", failed=True)
        else:
            idle = not self._follower.alive or self._follower.state == "paused"
            self.receipt = f"Saved {_in_words(verdict)}{', counts on resume' * idle}"
            self.queue.advance()

    def undo(self) -> None:
        try:
            latest = self.queue.latest_rating()
            if latest is None:
                self.receipt = "Nothing to undo"
                return
            ask_id, rating = latest
            self._send(Undo(ask_id=ask_id).as_command())
        except (RunError, OSError) as error:
            tell(self._screen, f"Not undone. {error}", failed=True)
            return
        if rating.comment:  # It comes back with its item.
            self._outbox.keep(Draft(kind="comment", row=ask_id, text=rating.comment))
        self.receipt = f"Undid {_in_words(rating)}"
        self.queue.recalled = ask_id
        self.queue.advance()

    def write_comment(self, current: Open) -> AwaitMount:
        editor = Editor(
            self._comment_on(current) or Draft(kind="comment", row=current.ask_id, text=""),
            self._outbox,
            lambda draft: _within_limit(draft.text),
            heading="Comment",
            advice="It goes with your verdict, and guides the rewriting of prompts.",
            original="",
        )
        return self._screen.app.push_screen(editor)

    def write_query(self, draft: Draft | None = None) -> AwaitMount:
        def send(draft: Draft) -> None:
            self._send(OwnQuery(text=_within_limit(draft.text.strip())).as_command(), draft)
            self.receipt = "Your query is sent"

        editor = Editor(
            draft or self._outbox.unsent("query", None) or Draft(kind="query", row=None, text=""),
            self._outbox,
            send,
            heading="A query of your own",
            advice="Once it is answered, it is the next to be rated.",
            original="",
        )
        return self._screen.app.push_screen(editor)

    def finish(self) -> None:
        def finish_if(confirmed: bool | None) -> None:
            try:
                if confirmed:
                    self._send(Finish().as_command())
                    self._finishing = True
            except RunError as error:
                tell(self._screen, str(error), failed=True)

        detail = "A few blind comparisons then test the champion against the starting prompt."
        self._screen.app.push_screen(Confirm("End training here?", detail), finish_if)

    def hear(self, command: Answer | Edit, refusal: str) -> None:
        """Of a refusal. A refused query comes back in the editor, so it needs no notice."""
        self.receipt = ""
        if isinstance(command, Answer):
            tell(self._screen, f"Your rating was refused: {refusal}", failed=True)
        elif command.name in ("undo", "finish"):
            tell(self._screen, f"The {command.name} was refused: {refusal}", failed=True)
            if undone_by(command) == self.queue.recalled:
                self.queue.recalled = None

    def _comment_on(self, one: Open) -> Draft | None:
        unsent = self._outbox.unsent
        return unsent("comment", one.ask_id) or unsent("comment", one.item.redo_of)

    def _on_the_way(self) -> Counter[str]:
        waiting = self._outbox.waiting.values()
        return Counter("rating" if isinstance(one, Answer) else one.name for one in waiting)

    def _send(self, command: Answer | Edit, draft: Draft | None = None) -> None:
        if self._follower.state == "finished":  # It may have finished behind the dialog.
            raise RunError("The run has finished, and takes nothing more.")
        self._outbox.send(command, draft)


def _within_limit(text: str) -> str:
    if len(text) > MAX_TEXT:
        raise RunError(f"The text has {len(text):,} characters. Shorten it to {MAX_TEXT:,}.")
    return text


def _in_words(rating: Rating) -> str:
    if rating.stars:
        return "★" * rating.stars + "☆" * (5 - rating.stars)
    if rating.thumb:
        return f"thumb {rating.thumb}"
    return {"a": "A", "b": "B", "tie": "a tie", None: "a skip"}[rating.prefer]
