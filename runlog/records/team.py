"""A team of agents with readable policies, and how each policy came to be.

A trainer keeps this in its checkpoints, and publishes it as `team.json` for viewers. A person
changes it with the `Edit` commands that `TeamEdit` describes.
"""

from collections.abc import Collection
from typing import Annotated, Any, Literal

from pydantic import Field

from coachbox.runlog.records.events import Record
from coachbox.runlog.steering.commands import Edit


class Verdict(Record):
    """The gate's comparison of a proposal with what it would replace, on the same starts."""

    kept: bool
    before: float
    after: float
    noise: float
    """The gain that the proposal had to exceed."""
    episodes: int
    alone: bool = False
    """Whether it was tried by itself, after the team's proposals together had failed."""
    unit: str = "episode"
    """What `episodes` counts."""

    @property
    def gain(self) -> float:
        return self.after - self.before

    def __str__(self) -> str:
        return (
            f"{'kept' if self.kept else 'refused'}{' alone' if self.alone else ''}: "
            f"{self.before:z.2f} to {self.after:z.2f} on {self.episodes} {self.unit}s, "
            f"noise {self.noise:.2f}"
        )


class Version(Record):
    """One policy text, whether or not it was ever put in force."""

    number: int = 0
    """Its place in `Team.versions`."""
    step: int = 0
    """The iteration that made it, from 1. The starting policies have 0."""
    agents: tuple[str, ...]
    """Whom it was written for."""
    source: Literal["start", "rewrite", "search", "edit", "rollback"]
    text: str
    rules: tuple[str, ...] | None = None
    """The text as rules, one a line. None until it is compiled, or if a model acts on the text."""
    parent: int | None = None
    """The version that it was to replace. None if its agents had different ones, or none."""
    kept: bool = True
    critique: str = ""
    """The feedback that caused it."""
    verdict: Verdict | None = None
    """None if the gate never saw it."""
    remark: str = ""
    """Anything else, such as why it never reached the gate, or who wrote it."""


class Member(Record):
    """One member of the team."""

    name: str
    version: int
    """The number of its policy in force. Agents with the same number share a policy."""
    frozen: bool = False
    credit: float | None = None
    """The return that the team loses when this agent is held still, or left out of a chain."""
    critiques: tuple[str, ...] = ()
    """What a person has written for its next gradient."""


class Team(Record):
    """Every agent, and every version of their policies."""

    agents: tuple[Member, ...]
    versions: tuple[Version, ...]
    shared: bool = False
    """Whether agents with the same text are trained as one."""
    edits: tuple[str, ...] = ()
    """The names of the edits that the trainer takes."""
    unit: Literal["episode", "example"] = "episode"
    """What the team is scored on. An example's score lies between 0 and 1."""

    @property
    def texts(self) -> dict[str, str]:
        """Each agent's text in force."""
        return {agent.name: self.policy_of(agent).text for agent in self.agents}

    @property
    def starting_texts(self) -> dict[str, str]:
        """Each agent's first text."""
        return {agent.name: self.history_of(agent.name)[0].text for agent in self.agents}

    def policy_of(self, agent: Member) -> Version:
        """The version in force."""
        return self.versions[agent.version]

    def history_of(self, name: str) -> list[Version]:
        """Every version that was written for an agent, oldest first."""
        return [version for version in self.versions if name in version.agents]

    def with_agents(self, names: Collection[str], **changes: Any) -> "Team":
        """A copy in which some fields of the named agents are changed."""
        agents = (a.model_copy(update=changes) if a.name in names else a for a in self.agents)
        return self.model_copy(update={"agents": tuple(agents)})


class _TeamEdit(Record):
    agents: tuple[str, ...] = Field(min_length=1)

    def as_command(self) -> Edit:
        """The command that asks a run for this edit."""
        value = self.model_dump(mode="json")
        return Edit(name=value.pop("name"), value=value)


class Critique(_TeamEdit):
    """Add a person's words to the next gradient."""

    name: Literal["critique"] = "critique"
    text: str


class Rewrite(_TeamEdit):
    """Put a person's text in force, without the gate."""

    name: Literal["rewrite"] = "rewrite"
    text: str


class Freeze(_TeamEdit):
    """Leave these agents out of training, or take them back in."""

    name: Literal["freeze"] = "freeze"
    frozen: bool = True


class Rollback(_TeamEdit):
    """Put an earlier version in force again, as a new one."""

    name: Literal["rollback"] = "rollback"
    version: int


TeamEdit = Annotated[Critique | Rewrite | Freeze | Rollback, Field(discriminator="name")]
