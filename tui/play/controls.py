"""The three ways in which a person gives an action: keys, a list, and dials."""

from collections.abc import Sequence

from textual.content import Content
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

    def __init__(self, session: PlaySession) -> None:
        super().__init__(classes="pane")
        self._options, self._dials = session.options, session.dials
        self._legal: Sequence[bool] | None = None
        self._due = False

    def show(self, legal: Sequence[bool] | None, *, due: bool) -> None:
        """`due` is whether the person is to move."""
        if (legal, due) != (self._legal, self._due):
            self._legal, self._due = legal, due
            self.refresh()

    def action_for(self, key: str) -> list[float] | None:
        """The legal action that this key takes now, if it takes one."""
        raise NotImplementedError

    def _allows(self, index: int) -> bool:
        return self._due and (self._legal is None or self._legal[index])


class Keys(ActionInput):
    """A key for each action."""

    def action_for(self, key: str) -> list[float] | None:
        for index, option in enumerate(self._options):
            if key in option["keys"] and self._allows(index):
                return option["action"]
        return None

    def render(self) -> Content:
        keys = [" ".join(_GLYPHS.get(key, key) for key in one["keys"]) for one in self._options]
        labels = [one_line(option["label"]) for option in self._options]
        if keys == labels:
            row = (key_hint(key, enabled=self._allows(index)) for index, key in enumerate(keys))
            return Content(" ").join(row)
        width = max(map(len, keys)) + 1
        return Content("\n").join(
            key_hint(key.ljust(width), label, enabled=self._allows(index))
            for index, (key, label) in enumerate(zip(keys, labels, strict=True))
        )


class Choices(ActionInput):
    """A list of the legal actions, for when there are many. Typing a number goes to it."""

    hints = (("↑↓", "Choose", True), ("0-9", "Find", True), ("enter", "Take", True))

    _chosen = 0
    _typed = ""

    def action_for(self, key: str) -> list[float] | None:
        listed, cursor = self._listed()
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
        listed, cursor = self._listed()
        width, lines = len(str(len(self._options) - 1)), []
        for place, index in enumerate(listed):
            label = one_line(self._options[index]["label"])
            text = f"{index:>{width}} {'' if label == str(index) else label}"
            here = place == cursor
            lines.append(Content.styled(f"{'▸' if here else ' '} {text}", KEY if here else ""))
        return Content("\n").join(around(lines, cursor, self.size.height))

    def _listed(self) -> tuple[list[int], int]:
        """The legal options, and the place among them of the nearest to the chosen one."""
        listed = [index for index in range(len(self._options)) if self._allows(index)]
        return listed, min(sum(index < self._chosen for index in listed), len(listed) - 1)


class Dials(ActionInput):
    """A dial for each number of an action, which keeps its setting from step to step."""

    hints = (("↑↓", "Dial", True), ("←→", "Set", True), ("enter", "Step", True))

    def __init__(self, session: PlaySession) -> None:
        super().__init__(session)
        self._settings = [dial["rest"] for dial in session.dials]
        self._cursor = 0

    def action_for(self, key: str) -> list[float] | None:
        if key in _TAKE:
            settings = zip(self._dials, self._settings, strict=True)
            return [dial["values"][at] for dial, at in settings]
        if key in ("up", "down"):
            self._cursor = (self._cursor + (1 if key == "down" else -1)) % len(self._dials)
        elif key in ("left", "right"):
            setting = self._settings[self._cursor] + (1 if key == "right" else -1)
            if 0 <= setting < len(self._dials[self._cursor]["values"]):
                self._settings[self._cursor] = setting
        self.refresh()
        return None

    def render(self) -> Content:
        lines = []
        for index, (dial, at) in enumerate(zip(self._dials, self._settings, strict=True)):
            place = round(at / max(1, len(dial["values"]) - 1) * (_TRACK - 1))
            style = "bold $accent" if index == self._cursor else ""
            lines.append(
                Content.assemble(
                    (f"{'▸' if style else ' '} {dial['label']:<4}", style),
                    ("─" * place, MUTED),
                    ("●", style or "$primary"),
                    ("─" * (_TRACK - 1 - place), MUTED),
                    f" {short_number(dial['values'][at]):>6}",
                )
            )
        return Content("\n").join(around(lines, self._cursor, self.size.height))


def controls_for(session: PlaySession) -> ActionInput:
    if session.dials:
        return Dials(session)
    return Keys(session) if session.options[0]["keys"] else Choices(session)
