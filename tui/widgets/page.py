"""The base of the run screen's pages, other than the progress page."""

from collections.abc import Mapping
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.errors import NoWidget
from textual.widget import Widget

from coachbox.runlog import Follower
from coachbox.runlog.steering.commands import Answer, Edit
from coachbox.runlog.steering.outbox import Outbox
from coachbox.tui.widgets.words import tell

_SIDEBAR_FROM = 108
_LEAST_COLUMNS = 8


class Page(Container, can_focus=True, can_focus_children=False):
    """A page that Tab turns to. To add one, subclass this and list it in `run.pages.PAGES`.

    The page keeps the focus for all of its panes, so that a key always means the same.
    """

    TITLE: ClassVar[str]
    """The page's name in the footer."""
    DEFAULT_CSS = """
    Page {
        padding: 0 1;
        & #panes { height: 1fr; layout: grid; grid-gutter: 0 2; }
        & #panes > * { height: 100%; }
        & Reader { scrollbar-gutter: stable; }
    }
    """

    agent: str | None = None
    """The selected agent, if any. The progress page shows what it has spent."""

    def __init__(self, follower: Follower, outbox: Outbox, readonly: bool) -> None:
        super().__init__()
        self.follower, self.outbox, self.readonly = follower, outbox, readonly

    def applies(self) -> bool:
        """Whether the run has this page. Asked at each poll until it is true."""
        return True

    def poll(self) -> None:
        """Bring the page up to date with `follower`. Called ten times a second."""

    def refused(self, command: Answer | Edit, reason: str) -> None:
        """Called when the run refuses a command that was sent through `outbox`."""

    def on_mount(self) -> None:
        self.call_later(self.poll)
        # Not `on_resize`: Textual does not always send a Resize for a page's first layout.
        self.screen.screen_layout_refresh_signal.subscribe(self, self._fit)

    def _fit(self, _: object) -> None:
        self.set_class(self.outer_size.width >= _SIDEBAR_FROM, "-sidebar")


def page_bindings(keys: Mapping[str, tuple[str, str]]) -> list[BindingType]:
    """Make a page's bindings from each key's action and description.

    They stay out of the footer, which has no room at 80 columns. They have priority, so that of
    keys that arrive together each takes effect before the next is handled.
    """
    return [Binding(key, *meaning, show=False, priority=True) for key, meaning in keys.items()]


def is_drawn(pane: Widget) -> bool:
    """Whether a pane has room on the screen for at least a few of its words."""
    try:
        clip = pane.screen.find_widget(pane).clip
    except NoWidget:
        return False
    shown = pane.content_region.intersection(clip)
    return shown.height > 0 and shown.width >= _LEAST_COLUMNS


def tell_why_hidden(page: Widget, what: str) -> None:
    """Say why a key was ignored, and how to see `what` it would have decided about."""
    if page.screen.maximized:
        tell(page, f"Key ignored. Esc shows {what}.")
    else:
        tell(page, f"Too small to show {what}, so the key is ignored.")
