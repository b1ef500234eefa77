"""Rating in the terminal: the dialogs and notices of a rater's seat."""

from textual.screen import Screen
from textual.widget import AwaitMount

from coachbox.runlog import Follower
from coachbox.runlog.records.ratings import within_limit
from coachbox.runlog.steering.outbox import Draft, Outbox
from coachbox.runlog.steering.rating_queue import Open
from coachbox.runlog.steering.rating_session import RatingSession
from coachbox.tui.widgets.confirm import Confirm
from coachbox.tui.widgets.editor import Editor
from coachbox.tui.widgets.words import tell


class Rater(RatingSession):
    def __init__(
        self, screen: Screen[None], follower: Follower, outbox: Outbox, *, readonly: bool
    ) -> None:
        super().__init__(follower, outbox, readonly=readonly)
        self._screen = screen

    def tell(self, message: str, *, failed: bool = False) -> None:
        tell(self._screen, message, failed=failed)

    def catch_up(self) -> None:
        super().catch_up()
        if self._outbox.returned and self._screen.is_active:
            draft = self._outbox.returned.popleft()
            if draft.kind == "query":
                self.write_query(draft)

    def write_comment(self, current: Open) -> AwaitMount:
        editor = Editor(
            self._comment_on(current) or Draft(kind="comment", row=current.ask_id, text=""),
            self._outbox,
            lambda draft: within_limit(draft.text),
            heading="Comment",
            advice="It goes with your verdict, and guides the rewriting of prompts.",
            original="",
        )
        return self._screen.app.push_screen(editor)

    def write_query(self, draft: Draft | None = None) -> AwaitMount:
        editor = Editor(
            draft or self._outbox.unsent("query", None) or Draft(kind="query", row=None, text=""),
            self._outbox,
            self.send_query,
            heading="A query of your own",
            advice="Once it is answered, it is the next to be rated.",
            original="",
        )
        return self._screen.app.push_screen(editor)

    def finish(self) -> None:
        def finish_if(confirmed: bool | None) -> None:
            if confirmed:
                self.end_training()

        detail = "A few blind comparisons then test the champion against the starting prompt."
        self._screen.app.push_screen(Confirm("End training here?", detail), finish_if)
