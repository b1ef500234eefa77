"""Which entries are listed."""

import re
from dataclasses import dataclass, field, replace

from coachbox.runlog.records.calls import Call
from coachbox.runlog.records.events import Level
from coachbox.tui.logs.sources import LogEntry
from coachbox.tui.logs.text.pattern import Pattern
from coachbox.tui.widgets.words import one_line

_LEVELS: tuple[Level, ...] = ("info", "warning", "error")
_GIST = 240


@dataclass(frozen=True)
class Filter:
    """An entry must pass all of these. A failed call is a warning."""

    level: Level = "info"
    role: str | None = None
    agent: str | None = None
    pattern: Pattern = field(default_factory=Pattern)

    def __bool__(self) -> bool:
        return bool(self.level != "info" or self.role or self.agent or self.pattern)

    def apply(self, entry: LogEntry) -> LogEntry | None:
        """Return the entry if it passes, without a call's long texts."""
        if _LEVELS.index(entry.level) < _LEVELS.index(self.level):
            return None
        if entry.call:
            return self._apply_to_call(entry, entry.call)
        # piston_1 is not named by piston_10.
        if self.agent and not re.search(rf"(?<!\w){re.escape(self.agent)}(?!\w)", entry.text):
            return None
        return None if self.pattern and self.pattern.find(entry.text) is None else entry

    def _apply_to_call(self, entry: LogEntry, call: Call) -> LogEntry | None:
        if self.role not in (None, call.role) or self.agent not in (None, call.agent):
            return None
        gist = self._match_in(call) if self.pattern else call.problem or call.reply
        if gist is None:
            return None
        light = call.model_copy(update={"system": None, "turns": (), "prompt": "", "reply": ""})
        return replace(entry, text=one_line(gist[:_GIST]), call=light)

    def _match_in(self, call: Call) -> str | None:
        """The text from a little before the first match."""
        turns = (text for turn in call.turns for text in turn)
        texts = (call.problem, call.reply, call.prompt, *turns, call.system, call.role, call.agent)
        for text in texts:
            if text and (at := self.pattern.find(text)) is not None:
                start = max(0, at - 5)
                return ("…" if start else "") + text[start : start + _GIST]
        return None
