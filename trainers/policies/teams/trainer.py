"""What the trainers of readable policies share: a team that is saved, shown and edited."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import Field, JsonValue, ValidationError

from coachbox.configs import ConfigError
from coachbox.configs.loading.loader import checked_config
from coachbox.configs.schemas.envs.lookup import EnvRunConfig
from coachbox.envs import EnvSpec
from coachbox.runlog.errors import RefusedError, RunError
from coachbox.runlog.reading.formatting import counted
from coachbox.runlog.records import events
from coachbox.runlog.records.events import Record
from coachbox.runlog.records.team import Team
from coachbox.runlog.steering.commands import Edit
from coachbox.runlog.storage.checkpoints import Checkpoint, Header, write_checkpoint
from coachbox.trainers.host import RunContext
from coachbox.trainers.policies.policy import PolicySource
from coachbox.trainers.policies.rules.language import RuleError, Rules, idle_rules, parse_rules
from coachbox.trainers.policies.rules.table import RulePolicy
from coachbox.trainers.policies.teams.team_changes import TextAndRules, edited

Own = TypeVar("Own")
_STALLED = "stalled_under"
"""The history's key for the limits of a run that stopped gaining. Under others it goes on."""


class TeamState(Record):
    """The `state` of a `.team` checkpoint, as JSON."""

    steps: int = 0
    team: Team
    history: dict[str, JsonValue] = Field(default_factory=dict)
    """Whatever else the trainer keeps of its past steps."""

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> "TeamState":
        """The state that a checkpoint holds."""
        try:
            return cls.model_validate_json(checkpoint.state)
        except ValidationError:
            raise RunError(f"{checkpoint.path} does not hold a team of policies.") from None


class TeamTrainer:
    """The part of a `Trainer` that does not depend on where new policies come from."""

    checkpoint_suffix = ".team"
    steps_between_saves = 1
    steps = 0
    _config: Any
    """A `RunConfig` with `num_iterations`. Checkpoints store it."""

    def _begin(self, context: RunContext, team: Team) -> None:
        self.team, self.steps = team, 0
        self._context = context
        self._history: dict[str, Any] = {}

    @property
    def done(self) -> bool:
        has_stalled = _STALLED in self._history and self._history[_STALLED] == self._limits
        return bool(self.steps >= self._config.num_iterations or has_stalled)

    @property
    def _limits(self) -> list[int | None]:
        return [self._config.num_iterations, self._config.patience]

    def load(self, checkpoint: Checkpoint) -> None:
        state = TeamState.of(checkpoint)
        self.team, self.steps, self._history = state.team, state.steps, state.history

    def save(self, path: Path, ledger_position: int) -> None:
        state = TeamState.model_construct(steps=self.steps, team=self.team, history=self._history)
        config = self._config.to_dict()
        header = Header(step=self.steps, config=config, ledger_position=ledger_position)
        write_checkpoint(path, header, state.model_dump_json().encode())

    def adjust(self, config: Any) -> None:
        self._config = config

    def apply(self, edit: Edit) -> None:
        if self.done:
            way = "Resume with more num_iterations, and edit then"
            if all(self.team.policy_of(agent).rules for agent in self.team.agents):
                way = "`coachbox export` writes agents.txt, which you can edit and evaluate"
            raise RefusedError(f"training is over. {way}")
        try:
            team, line = edited(self.team, edit, self.steps, self._read_rewrite)
        except RuleError as error:
            raise RefusedError(str(error)) from None
        self._set_team(team)
        self._context.log(line)

    def _stop_if_stalled(self, turns: int = 1) -> None:
        """End the run after `patience` steps without a new policy, for each of so many turns."""
        team, patience = self.team, self._config.patience
        gains = [one.step for one in team.versions if one.kept]
        idle = self.steps - max(gains)
        if patience and idle >= patience * max(1, turns) and not self.done:
            self._history |= {_STALLED: self._limits}
            self._context.log(
                f"Nothing has been kept for {counted(idle, self._context.view.plan.unit)}, so "
                "training ends. To go on, resume with more patience."
            )

    def _read_rewrite(self, text: str) -> TextAndRules:
        """A person's text as it is stored. It has no rules if it takes a model to compile it."""
        return text, None

    def _phase(self, detail: str, work: Callable[[], Own]) -> Own:
        """Announce a phase of the step and run it. An interruption repeats only this phase."""
        self._context.emit(events.Phase(detail=detail))
        return self._context.interruptible(work)

    def _set_team(self, team: Team) -> None:
        self.team = team
        self._context.publish(team)

    def _seed(self, purpose: int) -> int:
        """A seed for one purpose in this step, and the same again after a resume."""
        entropy = np.random.SeedSequence([self._config.seed, self.steps, purpose])
        return int(entropy.generate_state(1)[0])


def rules_of(team: Team, spec: EnvSpec) -> dict[str, Rules]:
    """Each agent's rules. If its text is not compiled yet, they are those of an earlier one."""
    rules = {}
    for agent in team.agents:
        known = [v.rules for v in team.history_of(agent.name) if v.kept and v.rules is not None]
        rules[agent.name] = parse_rules(known[-1], spec) if known else idle_rules(spec)
    return rules


def rules_from_checkpoint(checkpoint: Checkpoint) -> PolicySource:
    """A saved team's rules as a player."""
    config = checked_config(dict(checkpoint.header.config), str(checkpoint.path))
    assert isinstance(config, EnvRunConfig)
    team = TeamState.of(checkpoint).team

    def create(spec: EnvSpec) -> RulePolicy:
        try:
            return RulePolicy(fitted(list(rules_of(team, spec).values()), spec, checkpoint), spec)
        except RuleError as error:
            raise ConfigError(
                f"{checkpoint.path} does not suit this environment: {error}."
            ) from None

    return PolicySource(config.env, create)


def fitted(policies: list[Own], spec: EnvSpec, checkpoint: Checkpoint) -> list[Own]:
    """A policy for each agent. One that all share suits a team of any size."""
    if len(set(policies)) == 1:
        return policies[:1] * spec.num_agents
    if len(policies) != spec.num_agents:
        raise ConfigError(
            f"{checkpoint.path} has a policy of its own for each of {len(policies)} agents, so it "
            f"can't play a team of {spec.num_agents}. Leave out the --set that changes that."
        )
    return policies
