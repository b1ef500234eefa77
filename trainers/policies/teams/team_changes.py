"""The changes that training and people make to a team. Each returns a new `Team`."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from coachbox.configs.suggestions import one_of
from coachbox.runlog.errors import RefusedError
from coachbox.runlog.records.team import (
    Critique,
    Freeze,
    Member,
    Rewrite,
    Rollback,
    Team,
    TeamEdit,
    Version,
)
from coachbox.runlog.steering.commands import Edit

MAX_TEXT = 20_000
ALL_EDITS = ("critique", "rewrite", "freeze", "rollback")
TextAndRules = tuple[str, tuple[str, ...] | None]
_EDIT: TypeAdapter[TeamEdit] = TypeAdapter(TeamEdit)


def starting_team(texts: Mapping[str, str], *, shared: bool, edits: Iterable[str]) -> Team:
    """A team whose agents have these policies."""
    agents = tuple(Member(name=name, version=0) for name in texts)
    team = Team(agents=agents, versions=(), shared=shared, edits=tuple(edits))
    return with_texts(team, texts, source="start")


def with_version(team: Team, version: Version) -> Team:
    """Number a version and add it to the history. If it is kept, its agents now follow it."""
    before = {agent.version for agent in team.agents if agent.name in version.agents}
    parent = before.pop() if len(before) == 1 and version.source != "start" else None
    version = version.model_copy(update={"number": len(team.versions), "parent": parent})
    team = team.model_copy(update={"versions": (*team.versions, version)})
    return team.with_agents(version.agents, version=version.number) if version.kept else team


def with_credit(team: Team, credit: Iterable[float | None]) -> Team:
    """Give every agent its measured credit, in order."""
    for agent, measured in zip(team.agents, credit, strict=True):
        team = team.with_agents([agent.name], credit=None if measured is None else float(measured))
    return team


def with_rules(team: Team, number: int, rules: tuple[str, ...] | None, **changes: Any) -> Team:
    """Give a version the rules that its text was compiled to."""
    versions = list(team.versions)
    versions[number] = versions[number].model_copy(update={"rules": rules, **changes})
    return team.model_copy(update={"versions": tuple(versions)})


def with_texts(team: Team, texts: Mapping[str, str], **fields: Any) -> Team:
    """Give agents these texts, with one new version for each different text."""
    for text in dict.fromkeys(texts.values()):
        owners = tuple(name for name in texts if texts[name] == text)
        team = with_version(team, Version(agents=owners, text=text, **fields))
    return team


def with_rewrites(team: Team, rewrites: Iterable[Version], since: Team) -> Team:
    """Add rewrites that were made from the team `since`. A person's later edits take priority."""
    was, now = ({agent.name: agent for agent in one.agents} for one in (since, team))
    untouched = {n for n in now if now[n].version == was[n].version and not now[n].frozen}
    for version in rewrites:
        if version.kept or version.verdict:  # Otherwise the critiques stay for the next rewrite.
            for name in version.agents:
                later = now[name].critiques[len(was[name].critiques) :]
                team = team.with_agents([name], critiques=later)
        if version.kept:
            agents = tuple(name for name in version.agents if name in untouched)
            overtaken = {"kept": False, "remark": "a person changed its agents meanwhile"}
            version = version.model_copy(update={"agents": agents} if agents else overtaken)
        team = with_version(team, version)
    return team


def withdrawn(team: Team, number: int, remark: str) -> Team:
    """Withdraw a version, and give its agents the version that they had before."""
    team = with_rules(team, number, None, kept=False, remark=remark)
    for agent in team.agents:
        if agent.version == number:
            before = [version for version in team.history_of(agent.name) if version.kept][-1]
            team = team.with_agents([agent.name], version=before.number)
    return team


def groups_of(team: Team) -> list[tuple[str, ...]]:
    """The agents that are not frozen, in the groups that are trained as one."""
    groups: dict[object, list[str]] = {}
    for agent in team.agents:
        if not agent.frozen:
            key = team.policy_of(agent).text if team.shared else agent.name
            groups.setdefault(key, []).append(agent.name)
    return [tuple(names) for names in groups.values()]


def label_of(names: Collection[str], team: Team) -> str:
    """What to call some agents in a log or a meter."""
    if len(names) == 1:
        return next(iter(names))
    return "team" if len(names) == len(team.agents) else f"{len(names)} agents"


def edited(
    team: Team, command: Edit, step: int, read: Callable[[str], TextAndRules]
) -> tuple[Team, str]:
    """Apply a person's edit, and return the team and a line for the log. Raises `RefusedError`.

    `read` turns a rewritten text into what is stored.
    """
    edit = _checked(command, team)
    who, by = label_of(edit.agents, team), command.by
    match edit:
        case Critique():
            for agent in team.agents:
                if agent.name in edit.agents:
                    notes = (*agent.critiques, edit.text.strip())
                    team = team.with_agents([agent.name], critiques=notes)
            return team, f"{by} wrote a critique for {who}"
        case Freeze():
            verb = "froze" if edit.frozen else "unfroze"
            return team.with_agents(edit.agents, frozen=edit.frozen), f"{by} {verb} {who}"
        case Rewrite():
            text, rules = read(edit.text.strip())
            version = Version(agents=edit.agents, source="edit", text=text, rules=rules)
            remark = f"written by {by}"
        case Rollback():
            old = team.versions[edit.version]
            version = Version(agents=edit.agents, source="rollback", text=old.text, rules=old.rules)
            remark = f"version {old.number}, restored by {by}"
    version = version.model_copy(update={"step": step, "remark": remark})
    return with_version(team, version), f"New policy for {who}: {remark}"


def _checked(command: Edit, team: Team) -> TeamEdit:
    if command.name not in team.edits:
        raise RefusedError(f"this run takes no edit named {command.name!r}")
    try:
        values = command.value if isinstance(command.value, dict) else {}
        edit = _EDIT.validate_python({**values, "name": command.name})
    except ValidationError as error:
        problem = error.errors()[0]
        raise RefusedError(f"{problem['loc'][-1]}: {problem['msg']}") from None
    names = [agent.name for agent in team.agents]
    for name in edit.agents:
        if name not in names:
            raise RefusedError(f"the agent {one_of(name, names)}")
    if isinstance(edit, Critique | Rewrite) and not 0 < len(edit.text.strip()) <= MAX_TEXT:
        raise RefusedError(f"the text should have 1 to {MAX_TEXT:,} characters")
    if isinstance(edit, Rollback) and not 0 <= edit.version < len(team.versions):
        raise RefusedError(f"there is no version {edit.version}")
    return edit
