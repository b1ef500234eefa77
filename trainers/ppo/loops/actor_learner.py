"""The actor-learner loop, in the manner of Cleanba (Huang et al., 2023).

Actors play the next rollout while the learner learns from the last. Their weights are always
exactly one update old, so a run does not depend on how fast anything happens to be.
"""

from collections.abc import Callable
from contextlib import ExitStack

import jax
import numpy as np

from coachbox.configs.schemas.ppo import PPOConfig
from coachbox.envs import create_vector_env
from coachbox.runlog import stopwatch
from coachbox.trainers.ppo.distributed.placement import Placement
from coachbox.trainers.ppo.loops.base import Loop, Report, compile_beside, learn
from coachbox.trainers.ppo.rollouts.actor import LAG, RolloutActor
from coachbox.trainers.ppo.rollouts.experience import Experience
from coachbox.trainers.ppo.state import TrainState, random_state


class ActorLearnerLoop(Loop):
    """Actor threads step host environments, and the calling thread learns."""

    name = "actor-learner"
    work = stopwatch.LEARNING
    runs_ahead = False

    def __init__(self, config: PPOConfig, placement: Placement, check: Callable[[], None]) -> None:
        """`check` is called while the learner waits, and may raise to give up."""
        self._config = config
        self._placement = placement
        self._check = check
        self._actors: list[RolloutActor] = []
        with ExitStack() as opened:
            for device in placement.actors:
                env = create_vector_env(
                    config.env,
                    config.local_num_envs,
                    workers=config.num_env_workers,
                    timeout=config.env_timeout,
                )
                self._actors.append(RolloutActor(config, env, device))
                opened.callback(self._actors[-1].close)
            self._opened = opened.pop_all()
        self.spec = env.spec

    def fresh_state(self) -> TrainState:
        return random_state(self._config, self._actors[0].env)

    def start(self, state: TrainState, meanwhile: Callable[[], None]) -> TrainState:
        state = self._placement.spread(state.replace(episodes=None))
        self._to_ask = self._config.num_updates - int(state.updates)
        self._asked = 0
        for number, actor in enumerate(self._actors):
            actor.start([*np.asarray(state.key).tolist(), jax.process_index(), number])
            actor.send(state, trial=True)
        meanwhile()
        shapes = self._placement.deal(list(map(self._at_full_length, self._receive_all())))
        program = jax.jit(learn, out_shardings=self._placement.results_like(state))
        self._program = compile_beside(program.lower(state, shapes), lambda: None)
        return state

    def update(self, state: TrainState) -> tuple[TrainState, Report]:
        # One rollout for this update, and one to be played during it. Later only the second.
        while self._asked <= LAG and self._to_ask:
            for actor in self._actors:
                actor.send(state)
            self._asked, self._to_ask = self._asked + 1, self._to_ask - 1
        with stopwatch.spent_on(stopwatch.ACTORS):
            rollouts = self._receive_all()
        experience = self._placement.deal(rollouts)
        self._asked -= 1
        result: tuple[TrainState, Report] = self._program(state, experience)
        return result

    def close(self) -> None:
        self._opened.close()
        vars(self).pop("_program", None)

    def _receive_all(self) -> list[Experience]:
        return [part for actor in self._actors for part in self._receive(actor)]

    def _receive(self, actor: RolloutActor) -> list[Experience]:
        while (parts := actor.receive()) is None:
            for one in self._actors:
                if one.failure:
                    raise one.failure
            self._check()
        return parts

    def _at_full_length(self, trial: Experience) -> Experience:
        length = self._config.num_steps
        steps = jax.tree.map(lambda one: np.zeros((length, *one.shape[1:]), one.dtype), trial.steps)
        return trial._replace(steps=steps)
