"""The policies that a run takes over from another, through `init_from`."""

import shlex
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from coachbox.configs import ConfigError
from coachbox.configs.schemas.textgrad import TextGradConfig
from coachbox.envs import EnvSpec
from coachbox.runlog.errors import RunError, Warn
from coachbox.runlog.records.team import Team, Version
from coachbox.runlog.storage.atomic import write_atomically
from coachbox.runlog.storage.checkpoints import Checkpoint, list_checkpoints
from coachbox.trainers.host import RunContext
from coachbox.trainers.policies.loading import find_policy, saved_by
from coachbox.trainers.policies.rules.english import as_english
from coachbox.trainers.policies.rules.files import rules_from_file
from coachbox.trainers.policies.rules.language import (
    RuleError,
    Rules,
    as_lines,
    briefing_of,
    factors_of,
    parse_rules,
)
from coachbox.trainers.policies.rules.sums import field_of
from coachbox.trainers.policies.rules.table import RulePolicy
from coachbox.trainers.policies.teams import team_changes
from coachbox.trainers.policies.teams.trainer import TeamState

Inherited = dict[str, Version]
"""The policy that each agent starts with."""

_READABLE = "Give a distill, search or TextGrad run, or a file of rules."
_COPY: TypeAdapter[Inherited] = TypeAdapter(Inherited)


def inherited(config: TextGradConfig, context: RunContext, spec: EnvSpec) -> Inherited:
    """Read the policies of `init_from`, unless the run has saved. It keeps a copy of them."""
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
    """Give a starting team its inherited rules, and a remark on where they are from."""
    for agent in team.agents:
        if policy := policies.get(agent.name):
            team = team_changes.with_rules(team, agent.version, policy.rules, remark=policy.remark)
    return team


def _find(name: str, runs_dir: Path, warn: Warn) -> Checkpoint | Path:
    """The saved texts or file of rules that `init_from` names. This runs none of their code."""
    try:
        found = find_policy(name, runs_dir, warn, "a checkpoint or rules file")
        if isinstance(found, Path):
            return found
        if not isinstance(found, Checkpoint):
            raise RunError(f"{name} is a built-in player, which has no text. {_READABLE}")
        saved = found.header.config
        if saved_by(found).learns == "weights":
            raise RunError(
                f"{name} is a network, which has no text. Run `coachbox distill "
                f"{shlex.quote(name)}`, and start from the run that makes."
            )
        if "env_id" not in saved or saved.get("agent_type") == "rule":
            raise RunError(f"{name} holds no policy text for an environment. {_READABLE}")
    except (ConfigError, RunError) as error:
        raise ConfigError(f"init_from: {error}") from error
    return found


def _read(config: TextGradConfig, spec: EnvSpec, runs_dir: Path, warn: Warn) -> Inherited:
    source, briefing = str(config.init_from), briefing_of(spec)
    found = _find(source, runs_dir, warn)
    if isinstance(found, Path):
        theirs = _of_file(found, spec, warn)
    else:
        theirs = _of_checkpoint(found, config, spec, warn)

    used = {field_of(factor) for rules, _ in theirs for factor in factors_of(rules)}
    told = config.observation_resolution or briefing.resolution
    if config.agent_type == "llm" and told and (hidden := sorted(used - told.keys())):
        warn(
            f"{source} goes by {', '.join(hidden)}, which an acting model is not told. Start "
            "again with that in observation_resolution, or with agent_type: compiled."
        )
    return {
        name: Version(
            agents=(name,),
            source="start",
            text=text,
            rules=as_lines(rules) if rules and config.agent_type == "compiled" else None,
            remark=f"from {source}",
        )
        for name, (rules, text) in zip(briefing.agent_names, theirs, strict=True)
    }


def _of_file(file: Path, spec: EnvSpec, warn: Warn) -> list[tuple[Rules, str]]:
    """Read a file's rules, and write the text from them, since the file's words may be stale."""
    try:
        player = rules_from_file(file, warn).create(spec)
    except ConfigError as error:
        raise ConfigError(f"init_from: {error}") from None
    assert isinstance(player, RulePolicy)
    return [(rules, as_english(rules, spec)) for rules in player.rules]


def _of_checkpoint(
    checkpoint: Checkpoint, config: TextGradConfig, spec: EnvSpec, warn: Warn
) -> list[tuple[Rules, str]]:
    """Read each agent's rules and text. There are no rules if a model acts on the text."""
    source, names = config.init_from, briefing_of(spec).agent_names
    team = TeamState.of(checkpoint).team
    by_name = {agent.name: team.policy_of(agent) for agent in team.agents}
    if by_name.keys() == set(names):
        row = [by_name[name] for name in names]
    else:
        row = list(by_name.values())
        if len(row) != len(names) and len({policy.text for policy in row}) > 1:
            warn(
                f"{source} has different policies for {len(row)} agents, and there are "
                f"{len(names)} here. Each takes that of the agent at the same place in the row."
            )
        row = [row[(2 * place + 1) * len(row) // (2 * len(names))] for place in range(len(names))]
    try:
        theirs = [(parse_rules(one.rules, spec) if one.rules else (), one.text) for one in row]
    except RuleError as error:
        raise ConfigError(f"init_from: {source} can't play {config.env_id}: {error}") from None
    if (home := checkpoint.header.config.get("env_id")) != config.env_id:
        warn(f"{source} was made for {home}, not {config.env_id}.")
    return theirs


def input_files(config: TextGradConfig, runs_dir: Path) -> list[Path]:
    """What `init_from` names, if anything. Raises `ConfigError` if it holds no texts."""
    if not config.init_from:
        return []
    found = _find(config.init_from, runs_dir, lambda _: None)
    return [found if isinstance(found, Path) else found.path]
