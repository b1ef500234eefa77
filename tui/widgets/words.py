"""Small pieces of wording that several widgets share."""

from textual.content import Content
from textual.widget import Widget

from coachbox.runlog.reading.formatting import printable

MUTED = "$text-muted"
KEPT = Content.styled("✓", "$success")
REFUSED = Content.styled("✗", "$error")
VERDICT_COLOURS = {"better": "$success", "worse": "$error", "within noise": "$primary"}


def one_line(text: str) -> str:
    """Text from a run, fit for a row or a title."""
    return " ".join(printable(text).split())


def prose(text: str) -> str:
    """Text from a run, with its line breaks."""
    return printable(text).expandtabs(4).strip()


def title(name: str, *notes: str | Content) -> Content:
    """A pane's title, with quieter notes after it."""
    quiet = [Content.assemble(note).stylize_before(f"not bold {MUTED}") for note in notes if note]
    return Content.assemble(" ", Content("  ").join([Content(name), *quiet]), " ")


def retitle(pane: Widget, text: Content) -> None:
    """Setting a title redraws its whole pane, even if it is the same one."""
    if pane.border_title != text.markup:
        pane.border_title = text


def tell(widget: Widget, message: str, *, failed: bool = False) -> None:
    """A notice in the corner, which may quote a run."""
    widget.notify(
        one_line(message),
        severity="error" if failed else "information",
        markup=False,
        timeout=10 if failed else 5,
    )


def key_hint(key: str, action: str = "", *, enabled: bool = True) -> Content:
    """A key and what it does, as the footer would show them."""
    if not enabled:
        return Content.styled(f"{key} {action}".rstrip(), f"dim {MUTED}")
    return Content.assemble((key, "bold $accent"), f" {action}".rstrip())
