"""The actor-learner loop, in the manner of Cleanba (Huang et al., 2023).

The actors' weights are always exactly `policy_lag` updates old, so a run does not depend on how
fast anything happens to be. With 1, they play the next rollout while the learner takes the last.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import ExitStack, closing

import jax
import numpy as np

from coachbox.configs.schemas.ppo import PPOConfig
from coachbox.runlog import stopwatch
from coachbox.trainers.ppo.loops.base import Loop, Report, learn
from coachbox.trainers.ppo.loops.compiling import compiled
from coachbox.trainers.ppo.rollouts.actor import PendingRollout, Rollout, RolloutActor
from coachbox.trainers.ppo.rollouts.experience import Experience
from coachbox.trainers.ppo.state import TrainState

_POLL_SECONDS = 0.05


class ActorLearnerLoop(Loop):
    """Actor threads step host environments, and the calling thread learns."""

    name = "actor-learner"
    work = stopwatch.LEARNING
    runs_ahead = False

    def __init__(self, config: PPOConfig, check: Callable[[], None]) -> None:
        """`check` is called while the learner waits, and may raise to give up."""
        super().__init__(config)
        self._check = check
        self._pending: deque[list[PendingRollout]] = deque()
        with ExitStack() as opened:
            self._actors = [
                opened.enter_context(closing(RolloutActor(config, device)))
                for device in self._placement.actors
            ]
            self._opened = opened.pop_all()
        self.env = self._actors[0].env

    def start(self, state: TrainState, meanwhile: Callable[[], None]) -> TrainState:
        state = self._placement.spread(state.replace(episodes=None))
        self._to_submit = self._config.num_updates - int(state.updates)
        for number, actor in enumerate(self._actors):
            actor.start([*np.asarray(state.key).tolist(), jax.process_index(), number])
        trials = [actor.submit(state, trial=True) for actor in self._actors]
        meanwhile()
        trial, length = _joined(self._wait_for(trials)), self._config.num_steps
        steps = jax.tree.map(lambda one: np.zeros((length, *one.shape[1:]), one.dtype), trial.steps)
        shapes = self._placement.deal(trial._replace(steps=steps))
        program = jax.jit(learn, out_shardings=self._placement.results_like(state))
        self._program = compiled(program.lower(state, shapes), self._config, repeatable=True)
        return state

    def update(self, state: TrainState) -> tuple[TrainState, Report]:
        # One rollout for this update, and with a lag one to be played during it.
        while len(self._pending) <= self._config.policy_lag and self._to_submit:
            self._pending.append([actor.submit(state) for actor in self._actors])
            self._to_submit -= 1
        with stopwatch.spent_on(stopwatch.ACTORS):
            parts = self._wait_for(self._pending[0])
        self._pending.popleft()
        self.aborts += [fault for part in parts for fault in part.aborts]
        state, report = self._program(state, self._placement.deal(_joined(parts)))
        return state, report | _info_report(parts)

    def close(self) -> None:
        self._opened.close()
        super().close()

    def _wait_for(self, rollouts: list[PendingRollout]) -> list[Rollout]:
        while wait(rollouts, _POLL_SECONDS).not_done:
            for rollout in rollouts:
                if rollout.done():
                    rollout.result()  # Raises an actor's error without waiting for the others.
            self._check()
        return [part for rollout in rollouts for part in rollout.result()]


def _joined(parts: list[Rollout]) -> Experience:
    return Experience.joined([part.experience for part in parts])


def _info_report(parts: list[Rollout]) -> Report:
    totals = defaultdict[str, float](float)
    for part in parts:
        for key, (total, count) in part.info.items():
            totals[f"info/{key}"] += total
            totals[f"count/info/{key}"] += count
    return {tuple(totals): list(totals.values())}
