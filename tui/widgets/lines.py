"""A widget of text lines that depend on its size, and helpers for a cursor in a list."""

from collections.abc import Callable, Iterable, Sequence
from typing import Concatenate, ParamSpec, TypeVar

from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

Arguments = ParamSpec("Arguments")
Item = TypeVar("Item")


class Lines(Widget):
    """Like `Static`, but fitted to its size, and sent to the terminal only if the text changed."""

    DEFAULT_CSS = "Lines { text-wrap: nowrap; text-overflow: ellipsis; }"

    _lines: Callable[[Size], Iterable[Content]] | None = None
    _text = Content()

    def draw(
        self,
        lines: Callable[Concatenate[Size, Arguments], Iterable[Content]],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> None:
        """Show `lines(size, *args, **kwargs)`, which is called again after each resize."""
        self._lines = lambda size: lines(size, *args, **kwargs)
        old, new = self._text, self.render()
        if not (self.size and new.is_same(old)):  # While hidden, it can't tell what has changed.
            resized = new.plain.count("\n") != old.plain.count("\n")
            self.refresh(layout=resized and self.styles.is_auto_height)

    def update(self, lines: Sequence[Content]) -> None:
        """Show the same lines at any size."""
        self.draw(lambda _: lines)

    def render(self) -> Content:
        self._text = Content("\n").join(self._lines(self.size) if self._lines else ())
        return self._text


def around(lines: Sequence[Item], cursor: int, height: int) -> Sequence[Item]:
    """As many lines as fit the height, with the cursor's as near to the middle as it can be."""
    first = max(0, min(cursor - height // 2, len(lines) - height))
    return lines[first : first + height]


def cycled(options: Sequence[Item], current: object, step: int = 1) -> Item:
    """The next or the previous option, wrapping around. From none of them, the first or last."""
    if current not in options:
        return options[0 if step > 0 else -1]
    return options[(options.index(current) + step) % len(options)]
