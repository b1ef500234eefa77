"""What the team's page and the prompts' page share: a grid of panes under one set of keys."""

from collections.abc import Mapping

from textual.binding import Binding, BindingType
from textual.containers import Container

_SIDEBAR_FROM = 108


def page_bindings(keys: Mapping[str, tuple[str, str]]) -> list[BindingType]:
    """From each key's action and description.

    The footer has no room for these at 80 columns, so a page has a bar of its own. Over a slow
    link keys arrive in bunches: priority has each take effect before the next is given a screen.
    """
    return [Binding(key, *meaning, show=False, priority=True) for key, meaning in keys.items()]


class PanedPage(Container, can_focus=True, can_focus_children=False):
    """One focus for all its panes, so that every key always means the same."""

    DEFAULT_CSS = """
    PanedPage {
        padding: 0 1;
        & #panes {
            height: 1fr;
            layout: grid;
            grid-gutter: 0 2;
        }
        & #panes > * { height: 100%; }
        & .pane {
            scrollbar-size-vertical: 1;
            scrollbar-color: $border-blurred;
            scrollbar-background: $background;
        }
        & Reader { scrollbar-gutter: stable; }
    }
    """

    def on_resize(self) -> None:
        self.set_class(self.outer_size.width >= _SIDEBAR_FROM, "-sidebar")
