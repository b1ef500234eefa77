"""The policies that a run takes over from another, through `init_from`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from coachbox.configs import ConfigError
from coachbox.configs.textgrad import TextGradConfig
from coachbox.envs import EnvSpec
from coachbox.runlog.atomic import write_atomically
from coachbox.runlog.checkpoints import list_checkpoints
from coachbox.runlog.errors import RunError
from coachbox.runlog.team import Team, Version
from coachbox.trainers.host import RunContext
from coachbox.trainers.policies import roster
from coachbox.trainers.policies.readable import readable_checkpoint
from coachbox.trainers.policies.rules import RuleError, as_lines, briefing_of, parse_rules
from coachbox.trainers.policies.team_trainer import TeamState

Inherited = dict[str, Version]
"""The policy that each agent starts with."""

_COPY: TypeAdapter[Inherited] = TypeAdapter(Inherited)


def inherited(config: TextGradConfig, context: RunContext, spec: EnvSpec) -> Inherited:
    """What `init_from` names, if the run has yet to save. Its own copy outlasts the source."""
    run = context.run
    if not config.init_from or list_checkpoints(run.checkpoints):
        return {}
    copy = run.path / "init_from.json"
    if not copy.exists():
        policies = _read(config, spec, run.path.parent, partial(context.log, level="warning"))
        write_atomically(copy, _COPY.dump_json(policies))
    try:
        return _COPY.validate_json(copy.read_bytes())
    except ValidationError:
        raise RunError(f"{copy} is damaged. Delete it to read {config.init_from} again.") from None


def with_inheritance(team: Team, policies: Inherited) -> Team:
    """A starting team of inherited texts, with their rules and where they are from."""
    for agent in team.agents:
        if policy := policies.get(agent.name):
            team = roster.with_rules(team, agent.version, policy.rules, remark=policy.remark)
    return team


def _read(
    config: TextGradConfig, spec: EnvSpec, runs_dir: Path, warn: Callable[[str], None]
) -> Inherited:
    source, names = str(config.init_from), briefing_of(spec).agent_names
    checkpoint = readable_checkpoint(source, runs_dir, warn)
    team = TeamState.of(checkpoint).team
    theirs = {agent.name: team.policy_of(agent) for agent in team.agents}
    if theirs.keys() != set(names):
        row = list(theirs.values())
        if len(row) != len(names) and len({policy.text for policy in row}) > 1:
            warn(
                f"{source} has different policies for {len(row)} agents, and there are "
                f"{len(names)} here. Each takes that of the agent at the same place in the row."
            )
        places = ((2 * place + 1) * len(row) // (2 * len(names)) for place in range(len(names)))
        theirs = {name: row[place] for name, place in zip(names, places, strict=True)}

    policies: Inherited = {}
    used: set[str] = set()
    for name in names:
        text, lines = theirs[name].text, theirs[name].rules
        try:
            rules = parse_rules(lines, spec) if lines else ()
        except RuleError as error:
            raise ConfigError(f"init_from: {source} can't play {config.env_id}: {error}") from None
        used |= {condition.field for rule in rules for condition in rule.when}
        policies[name] = Version(
            agents=(name,),
            source="start",
            text=text,
            rules=as_lines(rules) if rules and config.agent_type == "compiled" else None,
            remark=f"from {source}",
        )
    told = config.observation_resolution or briefing_of(spec).resolution
    if config.agent_type == "llm" and told and (hidden := sorted(used - told.keys())):
        warn(
            f"{source} goes by {', '.join(hidden)}, which an acting model is not told. Start "
            "again with that in observation_resolution, or with agent_type: compiled."
        )
    if (home := checkpoint.header.config.get("env_id")) != config.env_id:
        warn(f"{source} was made for {home}, not {config.env_id}.")
    return policies
