"""Entries as rows of a list, as documents to read, and as text to take away."""

from typing import NamedTuple

from coachbox.runlog.reading.formatting import counted, short_duration
from coachbox.runlog.records.calls import Call
from coachbox.tui.logs.sources import LogEntry, whole_call
from coachbox.tui.logs.text.canvas import Span, TextRow
from coachbox.tui.logs.text.pattern import Pattern
from coachbox.tui.logs.text.typeset import (
    INK_OF,
    Spans,
    clock,
    fit,
    hanging,
    margin,
    marked,
    wrapped,
)
from coachbox.tui.widgets import costs
from coachbox.tui.widgets.words import one_line

DATED = "%Y-%m-%d %H:%M:%S"
_MOST_ROWS = 6


class Document(NamedTuple):
    title: str
    facts: tuple[Span, ...]
    parts: tuple[tuple[str, str], ...]
    """Each a name and a text."""

    @property
    def text(self) -> str:
        facts = "\n".join([self.title, *(text for text, _ in self.facts)])
        return "\n\n".join([facts, *(f"## {name}\n\n{text}" for name, text in self.parts)])


def log_rows(entry: LogEntry, width: int, pattern: Pattern) -> list[Spans]:
    """A long line is folded, to its first match if that would be hidden."""
    head, ink = margin(entry.time, entry.level), INK_OF[entry.level]
    room = width - TextRow(head).cells
    if entry.call:
        words = fit(f"↳ {_call_words(entry.call)}: {entry.text}", room).rstrip()
        return [head + marked(words, ink or "muted", pattern)]
    start = next((at for at, _ in pattern.spans(entry.text)), 0)
    start = start - 20 if start > room * (_MOST_ROWS - 2) + 20 else 0
    text = "…" * bool(start) + entry.text[start : start + room * _MOST_ROWS + 1]
    rows = wrapped(text, room, ink, pattern)
    if len(rows) > _MOST_ROWS:
        rows[_MOST_ROWS - 1 :] = [(("… Enter shows all of it", "muted"),)]
    return hanging(head, rows)


def call_heading(width: int, last: str, *, agents: bool) -> Spans:
    cells = _cells(width, "Role", "Agent" if agents else None, "In", "Out", "Cost", "Latency")
    return ((f"{'Time':11}{cells}{last}", "muted"),)


def call_rows(entry: LogEntry, width: int, pattern: Pattern, *, agents: bool) -> list[Spans]:
    call = entry.call
    assert call
    usage, head = call.usage, margin(entry.time, entry.level)
    cells = _cells(
        width,
        one_line(call.role[:50]),
        one_line((call.agent or "")[:50]) if agents else None,
        costs.tokens(usage, usage.input_tokens),
        costs.tokens(usage, usage.output_tokens),
        costs.cost(usage),
        _latency(call.seconds),
    )
    row = (*head, (cells, INK_OF[entry.level]))
    gist = fit(entry.text, width - TextRow(row).cells).rstrip()
    return [row + marked(gist, INK_OF[entry.level] or "muted", pattern)]


def as_text(entry: LogEntry) -> str:
    """A line as it is copied."""
    text = f"{_call_words(entry.call)}: {entry.text}" if entry.call else entry.text
    if entry.time is None:
        return text
    level = "" if entry.level == "info" else f"{entry.level}: "
    return f"{clock(entry.time, DATED)} {level}{text}"


def document_of(entry: LogEntry) -> Document:
    when = "" if entry.time is None else f" of {clock(entry.time, DATED)}"
    if not entry.call:
        return Document(f"Line{when}", (), (("Text", entry.text),))
    if (call := whole_call(entry)) is None:
        return Document(f"Call{when}", (("This call is no longer in the file.", "error"),), ())
    usage, about = call.usage, "~" * bool(call.usage.estimated_calls)
    facts = [
        one_line(call.model[:100]),
        _who(call),
        f"{about}{usage.input_tokens:,} tokens in, {about}{usage.output_tokens:,} out",
        costs.cost(usage) if costs.is_priced(usage) else "price unknown",
        _latency(call.seconds),
        *([f"{counted(call.images, 'image')}, not kept"] if call.images else []),
    ]
    turns = "\n\n".join(f"User: {asked}\n\nModel: {said}" for asked, said in call.turns)
    parts = [("System", call.system), ("Turns", turns), ("Prompt", call.prompt)]
    parts += [("Reply", call.reply), ("Problem", call.problem)]
    problem = ((f"! {one_line(call.problem[:150])}", "warning"),) if call.problem else ()
    return Document(
        f"Call{when}",
        ((" · ".join(facts), ""), *problem),
        tuple((name, text or "") for name, text in parts if text or name in ("Prompt", "Reply")),
    )


def _cells(width: int, role: str, agent: str | None, *figures: str) -> str:
    names = fit(role, 9)
    if agent is not None:
        names += f" {fit(agent, 9 if width < 110 else 14)}"
    sizes = zip(figures, (6, 7, 9, 8), strict=True)
    return f"{names} {''.join(text.rjust(n) for text, n in sizes)}  "


def _who(call: Call) -> str:
    return one_line(call.role[:50] + (f" for {call.agent[:50]}" if call.agent else ""))


def _call_words(call: Call) -> str:
    return f"{_who(call)}, {costs.tokens(call.usage)} tokens, {_latency(call.seconds)}"


def _latency(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f}ms"
    return f"{seconds:.1f}s" if seconds < 60 else short_duration(seconds)
