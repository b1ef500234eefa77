"""Rules as a numbered list, or as the difference between two lists."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions
from rich.text import Text

from coachbox.tui.widgets.diff import line_diff

_KEYWORDS = {"if", "and", "then", "otherwise"}
_SIGN_COLOURS = {"-": "error", "+": "success"}
_CLAUSE = re.compile(r" (?=(?:and|then) )")


@dataclass(frozen=True)
class RuleList:
    """Renders rules, breaking a long one between its clauses and never inside a comparison."""

    old: Sequence[str]
    new: Sequence[str]
    theme: Mapping[str, str]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        number, gutter = 0, len(str(len(self.new)))
        for sign, rule, changed in line_diff(self.old, self.new):
            number += sign != "-"
            colour = self.theme[_SIGN_COLOURS.get(sign, "text-muted")]
            line = Text.assemble(((sign.strip() or str(number)).rjust(gutter), colour))
            breaks = [match.start() for match in _CLAUSE.finditer(rule)]
            for index, clause in enumerate(self._styled(sign, rule, changed).divide(breaks)):
                if index and line.cell_len + clause.cell_len > options.max_width:
                    yield line
                    line = Text(" " * (gutter + 2))
                line = line + clause if index else Text.assemble(line, " ", clause)
            yield line

    def _styled(self, sign: str, rule: str, changed: set[int]) -> Text:
        words = [Text(word) for word in rule.split()]
        for index, word in enumerate(words):
            if sign != " ":
                stress = " bold underline" if index in changed else ""
                word.stylize(self.theme[_SIGN_COLOURS[sign]] + stress)
            elif word.plain in _KEYWORDS:
                word.stylize(self.theme["text-muted"])
            elif index and words[index - 1].plain in ("then", "otherwise"):
                word.stylize(f"bold {self.theme['primary']}")
        return Text(" ").join(words)
