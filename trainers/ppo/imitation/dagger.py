"""`init_from`: a run's first updates copy another policy, in the manner of DAgger.

In the first the teacher plays. In the others the network does, and is told what the teacher would
have done, so that it learns to mend its own mistakes (Ross et al., 2011).
"""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import jax
from numpy.typing import NDArray

from coachbox.configs import ConfigError, PPOConfig
from coachbox.envs import create_env
from coachbox.runlog import stopwatch
from coachbox.runlog.storage.checkpoints import read_checkpoint
from coachbox.trainers.errors import TrainingError
from coachbox.trainers.host import RunContext
from coachbox.trainers.host.account import CallLimit, OutOfCallsError
from coachbox.trainers.policies.policy import Policy, PolicyFactory, PolicySource, Turn
from coachbox.trainers.policies.rules.table import RulePolicy
from coachbox.trainers.ppo.checkpoints import SUFFIX, load_weights, save_checkpoint
from coachbox.trainers.ppo.evaluation import player_of
from coachbox.trainers.ppo.imitation.cloning import clone
from coachbox.trainers.ppo.imitation.demonstrations import (
    Demonstrations,
    Twin,
    demonstrate_in_jax,
    demonstrate_on_host,
)
from coachbox.trainers.ppo.imitation.teachers import teacher_of
from coachbox.trainers.ppo.state import Episodes, TrainState

_ENVS = 16
_ENVS_OF_A_MODEL = 4
"""Few, so that a limited number of calls reaches the ends of episodes too."""


class Imitation:
    """Makes the updates that imitate. They depend only on the state, so a resume is exact."""

    def __init__(self, config: PPOConfig, context: RunContext) -> None:
        self._config = config
        self._context = context
        self._copy = context.run.checkpoints / f"imitated{SUFFIX}"
        self._out_of_calls = self._compiled = False

    def is_due(self, state: TrainState) -> bool:
        """Whether the next update is one of imitation."""
        return bool(self._config.init_from) and int(state.updates) < self._config.imitation_updates

    def model_plan(self, state: TrainState) -> dict[str, Any]:
        """The fields of `Planned` about the teacher's model. They stay after imitation ends."""
        config, plan = self._config, self._context.view.plan
        models, mock = plan.models, plan.mock
        if self.is_due(state) and (client := self._teacher.client):
            models, mock = (client.config.name,), client.config.is_mock
        caps = {"budget_usd": config.budget_usd, "budget_tokens": config.budget_tokens}
        return {"models": models, "mock": mock, **caps} if models else {}

    def starting_policy(self, state: TrainState) -> PolicyFactory | None:
        """The baseline: the teacher, or if it calls a model, the network that has copied it."""
        if not self._context.view.plan.models:
            return lambda spec: self._teacher.create(spec)
        if not self._copy.exists():
            return None
        return lambda spec: player_of(
            load_weights(read_checkpoint(self._copy), state, lambda _: None)
        )(spec)

    def update(self, state: TrainState) -> tuple[TrainState, dict[str, float]]:
        """Collect demonstrations and learn from them. Returns the figures to chart too."""
        config, context, first = self._config, self._context, int(state.updates) == 0
        if first:
            self._log_start()
        with context.activity("imitating"):
            with stopwatch.spent_on(stopwatch.ENVIRONMENT):
                teacher_share = 1 - config.imitation_noise if first else 0.0
                state, demos = context.interruptible(
                    partial(self._demonstrate, state, teacher_share)
                )
            if first and not demos.taught.any():
                raise ConfigError(
                    f"imitation_max_calls: {config.imitation_max_calls:,} calls are too few for "
                    "one step. Resume with more."
                )
            if not self._compiled:
                with stopwatch.spent_on(stopwatch.COMPILING):  # So it is not timed as learning.
                    jax.block_until_ready(clone(state, demos, 1, context.check))
                self._compiled = True
        with stopwatch.spent_on(stopwatch.LEARNING):
            state, stats = clone(state, demos, config.imitation_gradient_steps, context.check)
            totals = jax.device_get(stats | demos.experience.episode_totals())
        figures = {name: float(value) for name, value in totals.items()}
        if not math.isfinite(figures["loss"] + figures["grad_norm"]):
            raise TrainingError(
                f"Imitation's loss is not finite. Check what {config.env_id} gives, and if its "
                "numbers are huge, start a new run with normalize_rewards or "
                "normalize_observations."
            )
        if not self.is_due(state) or int(state.updates) >= config.num_updates:
            save_checkpoint(self._copy, state)
        return state, figures

    def close(self) -> None:
        """Close the teacher's client, if it has one."""
        teacher = vars(self).pop("_teacher", None)
        if teacher and teacher.client:
            teacher.client.close()

    @cached_property
    def _teacher(self) -> PolicySource:
        config, context = self._config, self._context
        teacher = teacher_of(config, context.run, partial(context.log, level="warning"))
        if teacher.client:
            teacher.client.account = CallLimit(context.account, config.imitation_max_calls)
        return teacher

    @cached_property
    def _twin(self) -> Twin:
        return Twin(create_env(self._config.env))

    def _log_start(self) -> None:
        config, client = self._config, self._teacher.client
        steps = min(config.imitation_updates, config.num_updates) * config.batch_size
        line = f"Imitating {Path(str(config.init_from)).name} for the first {steps:,} steps"
        if client:
            line += f", with at most {config.imitation_max_calls:,} calls to {client.config.name}"
        self._context.log(line)
        if client and client.config.is_mock:
            self._context.log("The mock only exercises the loop. It teaches nothing.", "warning")

    def _demonstrate(
        self, state: TrainState, teacher_share: float
    ) -> tuple[TrainState, Demonstrations]:
        policy = self._teacher.create(state.agent.spec)
        in_jax = isinstance(state.episodes, Episodes)
        if in_jax and isinstance(policy, RulePolicy) and not policy.remembers:
            state, demos = demonstrate_in_jax(state, self._twin.env, policy.table, teacher_share)
            return state, demos
        twin = self._twin if state.agent.spec.state_space else None
        envs = _ENVS_OF_A_MODEL if self._teacher.client else _ENVS
        ask_teacher = partial(self._ask_teacher, policy)
        return demonstrate_on_host(
            state, twin, ask_teacher, teacher_share, envs, self._context.check
        )

    def _ask_teacher(self, policy: Policy, turns: Sequence[Turn]) -> NDArray[Any] | None:
        if self._out_of_calls:
            return None
        try:
            return policy.act(turns)
        except OutOfCallsError:
            self._out_of_calls = True
            self._context.log(
                f"The teacher has made its {self._config.imitation_max_calls:,} calls "
                "(imitation_max_calls). The network goes on with what it has been shown.",
                "warning",
            )
            return None
