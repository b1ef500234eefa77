"""The fused loop: the rollout and the update are one compiled program."""

from collections.abc import Callable

import jax

from coachbox.configs import ConfigError, PPOConfig
from coachbox.envs import create_env
from coachbox.runlog import stopwatch
from coachbox.trainers.ppo.distributed.placement import Placement
from coachbox.trainers.ppo.loops.base import Loop, Report, compile_beside, learn
from coachbox.trainers.ppo.rollouts.collect import rollout
from coachbox.trainers.ppo.state import TrainState, random_state


class FusedLoop(Loop):
    """For environments in JAX. Each learner device steps its own share of them."""

    name = "fused"
    work = stopwatch.FUSED
    runs_ahead = True

    def __init__(self, config: PPOConfig, placement: Placement) -> None:
        if config.actor_device_ids not in ((), config.learner_device_ids or (0,)):
            raise ConfigError(
                f"actor_device_ids: {config.env_id} is stepped on the learner devices, in one "
                "program with the update. Leave it out, or set loop: actor_learner."
            )
        self._config = config
        self._placement = placement
        self._env = create_env(config.env)
        self.spec = self._env.spec

    def fresh_state(self) -> TrainState:
        return random_state(self._config, self._env)

    def start(self, state: TrainState, meanwhile: Callable[[], None]) -> TrainState:
        state = self._placement.spread(state)
        program = jax.jit(
            lambda state: learn(*rollout(state, self._env)),
            out_shardings=self._placement.results_like(state),
        )
        self._program = compile_beside(program.lower(state), meanwhile)
        return state

    def update(self, state: TrainState) -> tuple[TrainState, Report]:
        result: tuple[TrainState, Report] = self._program(state)
        return result

    def close(self) -> None:
        vars(self).pop("_program", None)
