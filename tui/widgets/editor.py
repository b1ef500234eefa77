"""Writing a critique, a policy, a comment or a query."""

from collections.abc import Callable

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Button, Static, TextArea

from coachbox.runlog import RunError
from coachbox.runlog.steering.outbox import Draft, Outbox
from coachbox.tui.widgets.dialogs import Dialog
from coachbox.tui.widgets.words import key_hint, one_line, prose, title

_KEEP_SECONDS = 0.5


class _Line(TextArea):
    """A text area for a few words, in which Enter sends."""

    async def on_key(self, event: events.Key) -> None:
        if event.key == "enter":
            event.prevent_default().stop()
            await self.run_action("screen.send")


class Editor(Dialog[None]):
    """A dialog for a text. However it is closed, the text is sent or kept as a draft."""

    DEFAULT_CSS = """
    Editor {
        background: $background 30%;
        & > Vertical {
            width: 100;
            height: 1fr;
            max-height: 26;
            margin-top: 3;
            padding: 0 1;
            border-title-color: $foreground;
            border-title-style: bold;
        }
        &.-critique > Vertical { max-height: 14; }
        &.-brief { align: center bottom; background: transparent; }
        &.-brief > Vertical { width: 100%; height: auto; }
        &.-brief TextArea, &.-brief TextArea:focus { height: 3; margin: 0; }
        &.-brief #reach, &.-brief Button { display: none; }
        & #advice { color: $text-muted; }
        & #problem { color: $error; max-height: 5; }
        & TextArea, & TextArea:focus {
            height: 1fr;
            margin: 1 0;
            padding: 0 1;
            border: none;
            background: $background;
        }
        & Horizontal { height: 1; }
        & #keys { width: 1fr; text-wrap: nowrap; }
        & #reach { width: auto; }
        & Button { min-width: 8; background: $panel; }
        & Button:focus { background: $accent; color: $background; text-style: bold; }
    }
    """
    BINDINGS = [
        # Flow control may swallow ctrl+s, and a laptop its function keys. Tab, Enter always works.
        # None has priority, or it would overtake the letters that came just before it.
        Binding("ctrl+s,f2", "send", "Send"),
        Binding("escape,ctrl+c", "put_aside", "Close, and keep a draft"),
        Binding("ctrl+r", "start_over", "Start over"),
    ]

    def __init__(
        self,
        draft: Draft,
        outbox: Outbox,
        send: Callable[[Draft], object],
        *,
        heading: str,
        advice: str,
        original: str = "",
    ) -> None:
        """`send` may raise `RunError`. A text equal to `original` is not kept as a draft."""
        super().__init__(classes=f"-{draft.kind}")
        self._draft, self._outbox, self._send = draft, outbox, send
        self._heading, self._advice, self._original = heading, advice, original
        self._brief = draft.kind in ("comment", "query")
        self.set_class(self._brief, "-brief")
        self._area = (_Line if self._brief else TextArea)(draft.text, highlight_cursor_line=False)
        self._area.cursor_blink = False  # Blinking would redraw twice a second.
        self._sent = False

    def compose(self) -> ComposeResult:
        keys = [("^s F2", "Send"), ("esc", "Keep for later"), ("^r", "Start over")]
        if self._draft.kind == "comment":  # However it is left, it waits for the verdict.
            keys[:2] = [("enter", "Done")]
        elif self._brief:
            keys[0] = ("enter", "Send")
        with Vertical(classes="dialog") as box:
            resumed = self._draft.text != self._original
            box.border_title = title(self._heading, "your draft" if resumed else "")
            yield Static(Content(self._advice), id="advice")
            yield Static(id="problem")
            yield self._area
            with Horizontal():
                yield Static(Content("  ").join(key_hint(*key) for key in keys), id="keys")
                yield Static(key_hint("tab enter").pad_right(1), id="reach")
                yield Button("Send", compact=True)

    def on_mount(self) -> None:
        refusal = self._draft.refusal
        self._complain(refusal and f"Refused: {prose(refusal)}")
        if self._draft.kind != "rewrite":
            self._area.move_cursor(self._area.document.end)
        self.set_focus(self._area)
        self.set_interval(_KEEP_SECONDS, self._keep)

    def on_unmount(self) -> None:
        self._keep()

    def on_button_pressed(self) -> None:
        self.action_send()

    def action_send(self) -> None:
        if self._sent:
            return
        self._keep()
        try:
            if not self._area.text.strip() and self._draft.kind != "comment":
                raise RunError("There is nothing to send.")
            self._send(self._draft)
        except RunError as error:
            self._complain(one_line(str(error)))
            self._area.focus()
        else:
            self._sent = True
            self.dismiss()

    def action_put_aside(self) -> None:
        if not self._sent:
            self._store()
            self.dismiss()

    def action_start_over(self) -> None:
        """Put the original text back, as an edit that ctrl+z can undo."""
        self._area.history.checkpoint()
        self._area.replace(self._original, (0, 0), self._area.document.end)

    def _keep(self) -> None:
        if not self._sent and self._area.text != self._draft.text:
            self._store()

    def _store(self) -> None:
        text = self._area.text
        self._draft = self._draft.model_copy(update={"text": text})
        if text.strip() in ("", self._original):
            self._outbox.drop(self._draft)
        else:
            self._outbox.keep(self._draft)

    def _complain(self, problem: str) -> None:
        line = self.query_one("#problem", Static)
        line.update(Content(problem))
        line.display = bool(problem)
