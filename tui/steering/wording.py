"""The rows and the panes of the settings screen."""

import time
from collections.abc import Sequence

from textual.content import Content

from coachbox.runlog.reading.formatting import LogLine
from coachbox.tui.steering.field_docs import FieldDoc
from coachbox.tui.steering.pending_settings import ChangeStatus, PendingSettings, Setting
from coachbox.tui.widgets.words import KEPT, MUTED, REFUSED, one_line


def row_line(row: Setting, width: int) -> Content:
    changed = row.value != row.first
    key = Content(f"{'*' if changed else ' '} {one_line(row.key)} ")
    value = Content.styled(one_line(row.value), "$accent" if changed else "")
    if row.asked is not None:
        note = Content.styled(f"  → {one_line(row.asked)}, waiting for the run", "$warning")
    else:
        note = Content.styled(f"  began as {one_line(row.first)}" if changed else "", MUTED)
    key = key.truncate(max(key.cell_length, min(36, width // 2)), pad=True)
    if row.changeable:
        return key + value + note
    return (key + value).truncate(width - 7, ellipsis=True, pad=True).stylize(
        MUTED
    ) + Content.styled("  fixed", MUTED)


def meaning_lines(meaning: FieldDoc) -> Content:
    choices = f"One of: {', '.join(meaning.choices)}." if meaning.choices else ""
    parts = (Content(meaning.words.replace("`", "")), Content.styled(choices, MUTED))
    return Content(" ").join(filter(None, parts))


def effect(desk: PendingSettings, row: Setting | None) -> Content:
    """What changing this setting would take."""
    if desk.obstacle or row is None:
        return Content.styled(one_line(desk.obstacle), "$warning")
    if not row.changeable:
        words = "Fixed: it shapes what the run has saved. Start a new run to change it."
    elif not desk.follower.alive:
        words = "A change is stored now, and holds when the run is resumed."
    elif desk.follower.state == "queued":
        words = "A change holds once the run's turn comes."
    elif row.in_place:
        words = "A change holds at once, while the run goes on."
    else:
        words = "For a change the run saves, loads its trainer anew, and goes on."
    return Content.styled(words, MUTED)


def problem(text: str) -> Content:
    return Content.assemble(REFUSED, " ", (one_line(text), "$error"))


def caution(dangers: Sequence[str]) -> Content:
    if dangers:
        return Content.styled(f"! {' '.join(dangers)}", "$warning")
    return Content.assemble(KEPT, " Enter makes the change. Esc leaves it as it is.")


def verdict(outcome: ChangeStatus, *, live: bool) -> Content:
    if outcome.refusal:
        return problem(f"{outcome.key} was not changed: {outcome.refusal}")
    then = "" if live else " Go back and press r to resume."
    return Content.assemble(KEPT, " ", one_line(f"{outcome.key} is now {outcome.value}.{then}"))


def history(lines: Sequence[LogLine]) -> Content:
    if not lines:
        return Content.styled("None lately. The run's log keeps every change.", MUTED)
    return Content("\n").join(
        Content.assemble(
            (time.strftime("%H:%M:%S  ", time.localtime(line.time)), MUTED),
            (one_line(line.text), "$warning" if line.level != "info" else ""),
        )
        for line in lines
    )
