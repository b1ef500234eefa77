"""A team's texts and rules, as the files that `export` writes."""

from collections.abc import Callable

from coachbox.configs import ConfigError
from coachbox.configs.loading.loader import checked_config
from coachbox.configs.schemas.envs.lookup import EnvRunConfig
from coachbox.envs import EnvError
from coachbox.runlog import Follower, RunDirectory
from coachbox.runlog.errors import RunError, Warn
from coachbox.runlog.reading.formatting import counted
from coachbox.runlog.records.team import Team
from coachbox.trainers.errors import StartError
from coachbox.trainers.evaluation.episodes import spec_of
from coachbox.trainers.export import as_json, unreadable
from coachbox.trainers.policies.rules.language import RuleError
from coachbox.trainers.policies.rules.python import as_python
from coachbox.trainers.policies.teams.trainer import rules_of
from coachbox.trainers.registry import Export, ExportedFile
from coachbox.trainers.trust import require_trust


def export_team(
    run: RunDirectory, warn: Warn, files_of: Callable[[Team], list[ExportedFile]] | None = None
) -> Export:
    """The team in force, by default as `agents.txt` and `agents.json`, and rules as `policy.py`."""
    follower = Follower(run)
    team = follower.new_team()
    if team is None and run.team.exists():
        raise unreadable(run.team)
    if team is None:
        return [], None
    files = files_of(team) if files_of else _team_files(team)
    if all(team.policy_of(agent).rules for agent in team.agents):
        try:
            files.append(_python_file(run, team))
        except (ConfigError, EnvError, RuleError, RunError, StartError) as error:
            warn(f"policy.py is left out, as it needs the environment's names: {error}")
    return files, follower.view.step


def _python_file(run: RunDirectory, team: Team) -> ExportedFile:
    config = checked_config(dict(run.manifest.config), run.name)
    assert isinstance(config, EnvRunConfig)
    require_trust(config.env.needs_trust, run.name, f"first run `coachbox eval {run.name}`")
    spec = spec_of(config.env)
    source = as_python([*rules_of(team, spec).values()], spec)
    return ExportedFile("policy.py", source.encode(), "the rules as a function, with no imports")


def _team_files(team: Team) -> list[ExportedFile]:
    policies = {agent.name: team.policy_of(agent) for agent in team.agents}
    blocks = []
    for number in dict.fromkeys(agent.version for agent in team.agents):
        policy = team.versions[number]
        names = ", ".join(agent.name for agent in team.agents if agent.version == number)
        rules = "\n".join(policy.rules or ())
        more = f"\nRules:\n{rules}\n" if rules not in ("", policy.text) else ""
        blocks.append(f"# {names}\n\n{policy.text}\n{more}")
    whole = {name: {"text": one.text, "rules": one.rules} for name, one in policies.items()}
    return [
        ExportedFile("agents.txt", "\n".join(blocks).encode(), "the policies in force, to read"),
        ExportedFile(
            "agents.json", as_json(whole), f"the text and rules of {counted(len(whole), 'agent')}"
        ),
    ]
