"""Whether a pane can be read, so that no key decides about one that can't."""

from textual.errors import NoWidget
from textual.widget import Widget

from coachbox.tui.widgets.words import tell

_LEAST_COLUMNS = 8


def is_drawn(pane: Widget) -> bool:
    """Whether the last layout left room on the screen for at least a few of its words."""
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
