"""The line of keys at the foot of a screen."""

from textual import events
from textual.content import Content
from textual.widget import Widget

from coachbox.tui.widgets.words import key_hint

_ALWAYS = ("question_mark", "q")


class Footer(Widget):
    """Shows the keys that fit, and always help. Textual's lays the screen out at each change."""

    DEFAULT_CSS = """
    Footer { dock: bottom; height: 1; padding: 0 1; background: $surface; text-wrap: nowrap; }
    """
    ALLOW_SELECT = False

    _hints: tuple[tuple[str, Content], ...] = ()

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, self._look)
        self._look()

    def on_click(self, click: events.Click) -> None:
        offset, end = click.get_content_offset(self), 0
        for key, hint in self._fitted():
            end += hint.cell_length
            if offset and offset.x < end:
                if key:
                    self.app.simulate_key(key)
                return

    def render(self) -> Content:
        return Content().join(hint for _, hint in self._fitted())

    def _look(self, _: object = None) -> None:
        hints = {}
        for _node, binding, enabled, _tooltip in self.screen.active_bindings.values():
            if binding.show and binding.description not in hints:
                shown = self.app.get_key_display(binding)
                hint = key_hint(shown, binding.description, enabled=enabled)
                hints[binding.description] = (binding.key, hint)
        if tuple(hints.values()) != self._hints:
            self._hints = tuple(hints.values())
            self.refresh()

    def _fitted(self) -> list[tuple[str, Content]]:
        last = [(key, hint.pad_left(2)) for key, hint in self._hints if key in _ALWAYS]
        room = self.size.width - sum(hint.cell_length for _, hint in last)
        first: list[tuple[str, Content]] = []
        for key, hint in self._hints:
            spaced = hint.pad_left(2 if first else 0)
            if key not in _ALWAYS and spaced.cell_length <= room:
                first.append((key, spaced))
                room -= spaced.cell_length
        return [*first, ("", Content(" " * room)), *last]
