"""A run's pages: which are in view, and which takes the keys."""

from textual.app import ComposeResult
from textual.containers import Horizontal

from coachbox.tui.logs.pane import LogPane
from coachbox.tui.prompts.page import PromptsPage
from coachbox.tui.run.progress_page import ProgressPage
from coachbox.tui.team.page import TeamPage

_BOTH_WIDTH, _BOTH_HEIGHT = 190, 46


class Pages(Horizontal):
    """The progress page, and in front of it the trainer's own, if it has one."""

    DEFAULT_CSS = "Pages { height: 1fr; }"

    front: TeamPage | PromptsPage | None = None
    at_front = False

    def compose(self) -> ComposeResult:
        yield ProgressPage()

    def open(self, front: TeamPage | PromptsPage) -> None:
        self.front = front
        self.screen.add_class("-has-front")
        self.mount(front, before=0)
        self.turn(to_front=True)

    def turn(self, *, to_front: bool) -> None:
        self.at_front = to_front
        if self.front:
            self.screen.maximized = None
        self.lay_out()

    def lay_out(self) -> None:
        if (front := self.front) is None:
            return
        screen = self.screen
        both = screen.size.width >= _BOTH_WIDTH and screen.size.height >= _BOTH_HEIGHT
        screen.set_class(both, "-both-pages")
        front.display = both or self.at_front
        self.query_one(ProgressPage).display = both or not self.at_front
        screen.set_focus(front if self.at_front else self.query_one(LogPane))
        screen.refresh_bindings()

    def on_descendant_focus(self) -> None:
        """Side by side, a click may choose the page."""
        if self.screen.has_class("-both-pages"):
            self.at_front = self.screen.focused is self.front
            self.screen.refresh_bindings()
