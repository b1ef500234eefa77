"""A policy's text beside its rules, or what changed in both."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content

from coachbox.runlog.records.team import Version
from coachbox.tui.team.selection import TeamSelection, is_its_rules
from coachbox.tui.widgets.diff import line_diff, word_diff
from coachbox.tui.widgets.reader import Reader
from coachbox.tui.widgets.words import MUTED, one_line, prose, title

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


class PolicyPane(Horizontal):
    """A version's text beside its rules. If they are the same, or it has no rules, only one."""

    DEFAULT_CSS = """
    PolicyPane {
        & > Reader { width: 1fr; height: 100%; }
        &.-both > #rules { width: 48%; max-width: 60; margin-left: 2; }
    }
    """

    def compose(self) -> ComposeResult:
        yield Reader(id="text", classes="pane")
        yield Reader(id="rules", classes="pane")

    def show(self, selection: TeamSelection, *, comparing: bool) -> None:
        version, base = selection.version, selection.base if comparing else None
        text, rules = self.query(Reader)
        text.display = not is_its_rules(version)
        rules.display = any(other.rules is not None for other in selection.team.versions)
        self.set_class(text.display and rules.display, "-both")

        status = _status(selection)
        if comparing:
            status = f"against v{base.number}" if base else "nothing earlier"
        alone = len(version.agents) == 1 < len(selection.agents)
        whose = f" of {one_line(version.agents[0])}" if alone else ""
        heading = title(f"Policy v{version.number}{whose}", status)
        if text.display:
            new = prose(version.text)
            body = word_diff(prose(base.text), new) if base else Content(new)
            text.show(heading, body, (version.text, base.text if base else None))
        subject = (version.rules, version.kept, base and base.rules, self.app.theme)
        rules.show(title("Rules") if text.display else heading, self._rules(version, base), subject)

    def turn_page(self, direction: int) -> None:
        for reader in self.query(Reader):
            reader.turn_page(direction)

    def _rules(self, version: Version, base: Version | None) -> Content | RuleList:
        if version.rules is None:
            return Content.styled("Not compiled yet." if version.kept else "Not compiled.", MUTED)
        new = [one_line(rule) for rule in version.rules]
        old = new if base is None or base.rules is None else list(map(one_line, base.rules))
        return RuleList(old, new, self.app.theme_variables)


def _status(selection: TeamSelection) -> str:
    count, everyone = selection.in_force[selection.version.number], len(selection.agents)
    if not count:
        return "replaced" if selection.version.kept else "refused"
    if count < everyone:
        alone = len(selection.version.agents) == 1
        return "in force" if alone else f"in force for {count} of {everyone}"
    return "in force, frozen" if all(agent.frozen for agent in selection.agents) else "in force"
