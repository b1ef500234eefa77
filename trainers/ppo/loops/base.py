"""What the trainer asks of a loop, and what the two loops share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from coachbox.configs.schemas.ppo import PPOConfig
from coachbox.envs import JaxEnv, VectorEnv
from coachbox.trainers.errors import TrainingError
from coachbox.trainers.ppo.distributed.heartbeats import while_all_live
from coachbox.trainers.ppo.distributed.placement import Placement
from coachbox.trainers.ppo.rollouts.experience import Experience
from coachbox.trainers.ppo.state import TrainState
from coachbox.trainers.ppo.update import update_policy

Report = dict[tuple[str, ...], Any]
"""An update's figures as one vector under their names, so that one transfer fetches them all."""


class Loop(ABC):
    """A way to collect a rollout and learn from it."""

    name: str
    env: JaxEnv[Any] | VectorEnv
    work: str
    """The stopwatch's category for the time of an update."""
    runs_ahead: bool
    """Whether `update` returns before its work is done, so that several can be queued."""

    def __init__(self, config: PPOConfig) -> None:
        self._config = config
        self._placement = Placement(config)
        self.aborts: list[str] = []
        """The fault of each episode that the engine has aborted."""
        self._program: Callable[..., tuple[TrainState, Report]]

    @abstractmethod
    def start(self, state: TrainState, meanwhile: Callable[[], None]) -> TrainState:
        """Put the state on its devices and compile, calling `meanwhile` while XLA works."""

    @abstractmethod
    def update(self, state: TrainState) -> tuple[TrainState, Report]:
        """One rollout and one update, at the state's learning rate."""

    def close(self) -> None:
        """Release threads, processes and compiled programs."""
        vars(self).pop("_program", None)

    def advance(
        self, state: TrainState, updates: range, schedule: PPOConfig
    ) -> tuple[TrainState, list[dict[str, float]]]:
        """Make these updates at the learning rates of `schedule`. Returns the figures of each."""
        return while_all_live(lambda: self._advance(state, updates, schedule))

    def _advance(
        self, state: TrainState, updates: range, schedule: PPOConfig
    ) -> tuple[TrainState, list[dict[str, float]]]:
        reports = []
        for update in updates:
            rate = np.float32(learning_rate_at(schedule, update))
            state, report = self.update(state.replace(learning_rate=rate))
            reports.append(report)
        figures = [
            {
                name: figure
                for names, vector in report.items()
                for name, figure in zip(names, np.asarray(vector).tolist(), strict=True)
            }
            for report in reports
        ]
        for one in figures:
            _require_finite(one, updates.start * state.config.batch_size, state.config.env_id)
        if state.config.num_processes > 1:
            # An array keeps its copy on the host, so it can be saved while its device is stuck.
            jax.device_get(state.replace(episodes=None))
        return state, figures


def learning_rate_at(config: PPOConfig, update: int) -> float:
    """The step size of an update, counted from 0."""
    remaining = 1 - update / config.num_updates if config.anneal_lr else 1
    return config.learning_rate * remaining


def learn(state: TrainState, experience: Experience) -> tuple[TrainState, Report]:
    """Update, and report the losses with the totals of the episodes that ended."""
    state, stats = update_policy(state, experience)
    figures = {f"losses/{name}": value for name, value in stats.items()}
    figures |= experience.episode_totals()
    for key, values in (experience.steps.info or {}).items():
        known = jnp.isfinite(values)
        figures[f"info/{key}"] = jnp.sum(values, where=known, dtype=jnp.float32)
        figures[f"count/info/{key}"] = known.sum()
    given = jax.tree.leaves((experience.steps.sight, experience.steps.rewards))
    # An infinity or a NaN anywhere survives a sum, which is far cheaper than a test of each.
    figures["from_env"] = jnp.sum(jnp.array([x.sum() for x in given if x.dtype == jnp.float32]))
    return state, {tuple(figures): jnp.stack([jnp.float32(one) for one in figures.values()])}


def _require_finite(figures: dict[str, float], step: int, env_id: str) -> None:
    # The gradient is checked too: it can be infinite where the loss is not, and ruin the weights.
    if math.isfinite(figures["losses/loss"] + figures["losses/grad_norm"]):
        return
    if not math.isfinite(figures["from_env"]):
        raise TrainingError(
            f"The loss is no longer finite after step {step:,}: {env_id} gave an observation or a "
            "reward that is not. Mend the environment, or if it only followed bad actions, resume "
            "with a lower learning_rate."
        )
    raise TrainingError(
        f"The loss is no longer finite after step {step:,}. Resume with a lower learning_rate; if "
        "that fails at once, move the latest checkpoint away. If rewards or observations are huge, "
        "start a new run with normalize_rewards or normalize_observations."
    )
