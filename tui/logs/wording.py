"""Entries as rows of a list, as documents to read, and as text to take away."""

from typing import NamedTuple

from textual.content import Content

from coachbox.runlog.reading.formatting import counted, short_duration
from coachbox.runlog.records.calls import Call
from coachbox.tui.logs.sources import LogEntry, whole_call
from coachbox.tui.logs.text.pattern import Pattern
from coachbox.tui.logs.text.typeset import clock, fit, margin, marked, wrapped
from coachbox.tui.widgets import costs
from coachbox.tui.widgets.words import LEVEL_STYLES, MUTED, one_line

DATED = "%Y-%m-%d %H:%M:%S"
_MOST_ROWS = 6


class Document(NamedTuple):
    title: str
    facts: tuple[tuple[str, str], ...]
    """Each a text and its style."""
    parts: tuple[tuple[str, str], ...]
    """Each a name and a text."""

    @property
    def text(self) -> str:
        facts = "\n".join([self.title, *(text for text, _ in self.facts)])
        return "\n\n".join([facts, *(f"## {name}\n\n{text}" for name, text in self.parts)])


def log_rows(entry: LogEntry, width: int, pattern: Pattern) -> list[Content]:
    """An entry's rows in the log. A long line is folded, keeping its first match in view."""
    head, style = margin(entry.time, entry.level), LEVEL_STYLES[entry.level]
    room = width - head.cell_length
    if entry.call:
        words = fit(f"↳ {_call_words(entry.call)}: {entry.text}", room).rstrip()
        return [head + marked(words, style or MUTED, pattern)]
    start = next((at for at, _ in pattern.spans(entry.text)), 0)
    start = start - 20 if start > room * (_MOST_ROWS - 2) + 20 else 0
    text = ("…" if start else "") + entry.text[start : start + room * _MOST_ROWS + 1]
    rows = wrapped(text, width, style, pattern, head)
    if len(rows) > _MOST_ROWS:
        rows[_MOST_ROWS - 1 :] = [
            Content.styled("… Enter shows all of it", MUTED).pad_left(len(head))
        ]
    return rows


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
        return Document(f"Call{when}", (("This call is no longer in the file.", "$error"),), ())
    usage, about = call.usage, "~" if call.usage.estimated_calls else ""
    facts = [
        one_line(call.model[:100]),
        _who(call),
        f"{about}{usage.input_tokens:,} tokens in, {about}{usage.output_tokens:,} out",
        costs.cost(usage) if costs.is_priced(usage) else "price unknown",
        latency(call.seconds),
        *([f"{counted(call.images, 'image')}, not kept"] if call.images else []),
    ]
    turns = "\n\n".join(f"User: {asked}\n\nModel: {said}" for asked, said in call.turns)
    parts = [("System", call.system), ("Turns", turns), ("Prompt", call.prompt)]
    parts += [("Reply", call.reply), ("Problem", call.problem)]
    problem = ((f"! {one_line(call.problem[:150])}", "$warning"),) if call.problem else ()
    return Document(
        f"Call{when}",
        ((" · ".join(facts), ""), *problem),
        tuple((name, text or "") for name, text in parts if text or name in ("Prompt", "Reply")),
    )


def _who(call: Call) -> str:
    return one_line(call.role[:50] + (f" for {call.agent[:50]}" if call.agent else ""))


def _call_words(call: Call) -> str:
    return f"{_who(call)}, {costs.tokens(call.usage)} tokens, {latency(call.seconds)}"


def latency(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f}ms"
    return f"{seconds:.1f}s" if seconds < 60 else short_duration(seconds)
