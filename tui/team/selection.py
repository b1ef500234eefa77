"""Which agent and which version the user is looking at."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from coachbox.runlog.reading.formatting import counted
from coachbox.runlog.records.team import Member, Team, Version
from coachbox.tui.widgets.words import one_line


@dataclass(frozen=True)
class TeamSelection:
    """The selected row and version, which stay selected as the team changes."""

    team: Team
    row: str | None = None
    """An agent's name, or None for the whole team."""
    pinned: int | None = None
    """The number of the version shown. None follows the one in force."""
    against: int | None = None
    """The number of the version to compare with. None is the one that it was to replace."""

    @cached_property
    def agents(self) -> tuple[Member, ...]:
        """The agent of the row, or all of them."""
        return tuple(a for a in self.team.agents if a.name == self.row) or self.team.agents

    @property
    def targets(self) -> tuple[str, ...]:
        """Whom an edit is for. The team's row leaves frozen agents as they are."""
        chosen = self.row is not None or len(self.team.agents) == 1
        return tuple(agent.name for agent in self.agents if chosen or not agent.frozen)

    @cached_property
    def in_force(self) -> Counter[int]:
        """How many of the row's agents have each version."""
        return Counter(agent.version for agent in self.agents)

    @cached_property
    def history(self) -> list[Version]:
        """The row's versions, oldest first."""
        return [
            version
            for version in self.team.versions
            if self.row is None or self.row in version.agents or version.number in self.in_force
        ]

    @property
    def current(self) -> Version:
        """The version that most of the row's agents have, and of those the newest."""
        return self.team.versions[max(self.in_force, key=lambda n: (self.in_force[n], n))]

    @cached_property
    def version(self) -> Version:
        """The version shown."""
        return next((v for v in self.history if v.number == self.pinned), self.current)

    @cached_property
    def base(self) -> Version | None:
        """The earlier version that the one shown is compared with."""
        shown = self.version
        earlier = {v.number: v for v in self.history if v.number < shown.number}
        for number in (self.against, shown.parent):
            if number in earlier:
                return earlier[number]
        kept = (v for v in reversed(earlier.values()) if v.kept and {*v.agents} & {*shown.agents})
        return next(kept, None)

    @property
    def decimals(self) -> int:
        """How many a score or a credit needs where room is short."""
        return 2 if self.team.unit == "example" else 1

    def in_team(self, team: Team) -> "TeamSelection":
        """The same place in a newer team."""
        if any(agent.name == self.row for agent in team.agents) or self.row is None:
            return replace(self, team=team)
        return TeamSelection(team)

    def at_row(self, index: int) -> "TeamSelection":
        """Select a row. The team's row is the first, and a lone agent has only that one."""
        rows = [None, *(agent.name for agent in self.team.agents if self.team.agents[1:])]
        row = rows[max(0, min(index, len(rows) - 1))]
        return self if row == self.row else TeamSelection(self.team, row)

    @property
    def row_index(self) -> int:
        return 0 if self.row is None else 1 + self.team.agents.index(self.agents[0])

    def at_version(self, index: int) -> "TeamSelection":
        """Show this entry of the history."""
        number = self.history[max(0, min(index, len(self.history) - 1))].number
        return replace(self, pinned=None if number == self.current.number else number)

    @property
    def version_index(self) -> int:
        return self.history.index(self.version)

    def at_next_kept(self, direction: int) -> "TeamSelection":
        """Select the next older or newer version that was kept."""
        end = len(self.history) if direction > 0 else -1
        indices = range(self.version_index + direction, end, direction)
        return next((self.at_version(i) for i in indices if self.history[i].kept), self)

    def with_base_moved(self, direction: int) -> "TeamSelection":
        """Compare with the next older or newer of the earlier versions."""
        index = self.history.index(self.base) + direction if self.base else self.version_index - 1
        if not 0 <= index < self.version_index:
            return self
        return replace(self, against=self.history[index].number)


def last_attempt(versions: Sequence[Version]) -> Version | None:
    """The trainer's newest proposal, as opposed to a person's."""
    return next((v for v in reversed(versions) if v.source in ("rewrite", "search")), None)


def is_its_rules(version: Version) -> bool:
    """Whether the text is nothing but the rule lines, as in a search."""
    return version.rules is not None and version.text.split() == " ".join(version.rules).split()


def whom(names: tuple[str, ...], team: Team) -> str:
    """Some agents in a word or two."""
    if len(names) == 1:
        return one_line(names[0])
    return "the team" if len(names) == len(team.agents) else counted(len(names), "agent")
