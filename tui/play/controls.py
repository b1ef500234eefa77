"""The three ways in which a person gives an action: keys, a list, and dials."""

from bisect import bisect_left
from collections.abc import Sequence

from textual.content import Content
from textual.reactive import reactive
from textual.widget import Widget

from coachbox.runlog.reading.formatting import short_number
from coachbox.tui.play.session import PlaySession
from coachbox.tui.widgets.key_bar import Hint
from coachbox.tui.widgets.lines import around
from coachbox.tui.widgets.words import KEY, MUTED, key_hint, one_line

_GLYPHS = {"up": "↑", "down": "↓", "left": "←", "right": "→"}
_TAKE = ("enter", "space")
_TRACK = 9


class ActionInput(Widget):
    """Turns key presses into actions, and shows which are in force."""

    DEFAULT_CSS = "ActionInput { height: 1fr; text-wrap: nowrap; text-overflow: ellipsis; }"
    BORDER_TITLE = " Actions "

    hints: Sequence[Hint] = ()
    """Its keys, for the key bar."""
    legal: reactive[Sequence[int]] = reactive(())
    """The indices of the options that the person may take at present."""

    def __init__(self, session: PlaySession) -> None:
        super().__init__(classes="pane")
        self._options, self._dials = session.options, session.dials

    def action_for(self, key: str) -> list[float] | None:
        """The legal action that this key takes now, if it takes one."""
        raise NotImplementedError


class Keys(ActionInput):
    """A key for each action."""

    def action_for(self, key: str) -> list[float] | None:
        options = (self._options[index] for index in self.legal)
        return next((option["action"] for option in options if key in option["keys"]), None)

    def render(self) -> Content:
        keys = [" ".join(_GLYPHS.get(key, key) for key in one["keys"]) for one in self._options]
        labels = [one_line(option["label"]) for option in self._options]
        if keys == labels:
            row = (key_hint(key, enabled=index in self.legal) for index, key in enumerate(keys))
            return Content(" ").join(row)
        width = max(map(len, keys)) + 1
        return Content("\n").join(
            key_hint(key.ljust(width), label, enabled=index in self.legal)
            for index, (key, label) in enumerate(zip(keys, labels, strict=True))
        )


class Choices(ActionInput):
    """A list of the legal actions, for when there are many. Typing a number goes to it."""

    hints = (("↑↓", "Choose", True), ("0-9", "Find", True), ("enter", "Take", True))

    _chosen = 0
    _typed = ""

    def action_for(self, key: str) -> list[float] | None:
        listed, cursor = self.legal, self._cursor()
        typed, self._typed, page = self._typed, "", self.size.height
        moves = {"up": -1, "down": 1, "pageup": -page, "pagedown": page}
        if not listed:
            return None
        if key in _TAKE:
            return self._options[listed[cursor]]["action"]
        if key in moves:
            self._chosen = listed[max(0, min(len(listed) - 1, cursor + moves[key]))]
        elif key.isdigit():
            for start in (typed + key, key):
                if found := [index for index in listed if str(index).startswith(start)]:
                    self._chosen, self._typed = found[0], start
                    break
        self.refresh()
        return None

    def render(self) -> Content:
        listed, cursor = self.legal, self._cursor()
        width, lines = len(str(len(self._options) - 1)), []
        for place, index in enumerate(listed):
            label = one_line(self._options[index]["label"])
            text = f"{index:>{width}} {'' if label == str(index) else label}"
            here = place == cursor
            lines.append(Content.styled(f"{'▸' if here else ' '} {text}", KEY if here else ""))
        return Content("\n").join(around(lines, cursor, self.size.height))

    def _cursor(self) -> int:
        """The place, among the legal options, of the nearest to the chosen one."""
        return min(bisect_left(self.legal, self._chosen), len(self.legal) - 1)


class Dials(ActionInput):
    """A dial for each number of an action, which keeps its setting from step to step."""

    hints = (("↑↓", "Dial", True), ("←→", "Set", True), ("enter", "Step", True))

    def __init__(self, session: PlaySession) -> None:
        super().__init__(session)
        self._settings = [dial.index(min(dial, key=abs)) for dial in session.dials]
        self._cursor = 0

    def action_for(self, key: str) -> list[float] | None:
        if key in _TAKE:
            settings = zip(self._dials, self._settings, strict=True)
            return [dial[at] for dial, at in settings]
        if key in ("up", "down"):
            self._cursor = (self._cursor + (1 if key == "down" else -1)) % len(self._dials)
        elif key in ("left", "right"):
            setting = self._settings[self._cursor] + (1 if key == "right" else -1)
            if 0 <= setting < len(self._dials[self._cursor]):
                self._settings[self._cursor] = setting
        self.refresh()
        return None

    def render(self) -> Content:
        lines = []
        for index, (dial, at) in enumerate(zip(self._dials, self._settings, strict=True)):
            place = round(at / max(1, len(dial) - 1) * (_TRACK - 1))
            style = "bold $accent" if index == self._cursor else ""
            lines.append(
                Content.assemble(
                    (f"{'▸' if style else ' '} a{index:<3}", style),
                    ("─" * place, MUTED),
                    ("●", style or "$primary"),
                    ("─" * (_TRACK - 1 - place), MUTED),
                    f" {short_number(dial[at]):>6}",
                )
            )
        return Content("\n").join(around(lines, self._cursor, self.size.height))


def controls_for(session: PlaySession) -> ActionInput:
    if session.dials:
        return Dials(session)
    return Keys(session) if session.options[0]["keys"] else Choices(session)
