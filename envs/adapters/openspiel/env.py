"""An OpenSpiel game whose players take turns."""

from typing import Any

import numpy as np
import pyspiel
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray

from coachbox.configs.schemas.envs.external import ExternalEnv
from coachbox.envs.adapters.failures import UnsupportedError, unknown_id
from coachbox.envs.core.host_env import HostEnv, HostStep
from coachbox.envs.core.spec import EnvSpec, Observations


class OpenSpielEnv(HostEnv):
    """Seat `i` is player `i`, who observes their information state, or else the board."""

    backend = "openspiel"

    def __init__(self, config: ExternalEnv) -> None:
        if config.name not in (names := pyspiel.registered_names()):
            raise unknown_id("OpenSpiel", config.name, names, "Its ids are like connect_four.")
        self._game = game = pyspiel.load_game(config.name, dict(config.env_kwargs))
        kind, kinds = game.get_type(), pyspiel.GameType
        if kind.dynamics != kinds.Dynamics.SEQUENTIAL:
            raise UnsupportedError("is no game whose players take turns.")
        if kind.chance_mode == kinds.ChanceMode.SAMPLED_STOCHASTIC:
            raise UnsupportedError("draws its own random numbers, so no game could be replayed.")
        has_secrets = kind.information != kinds.Information.PERFECT_INFORMATION
        self._recalls = kind.provides_information_state_tensor and (
            has_secrets or not kind.provides_observation_tensor
        )
        if not (self._recalls or kind.provides_observation_tensor):
            raise UnsupportedError("has no observations in numbers.")
        size = (
            game.information_state_tensor_size()
            if self._recalls
            else game.observation_tensor_size()
        )
        self.spec = EnvSpec(
            num_agents=1,
            # It ends with a flag for each seat, as most boards look the same from every one.
            observation_space=Box(-np.inf, np.inf, (size + game.num_players(),), np.float32),
            action_space=Discrete(game.num_distinct_actions()),
            seats=game.num_players(),
            zero_sum=kind.utility in (kinds.Utility.ZERO_SUM, kinds.Utility.CONSTANT_SUM),
            masked=True,
        )

    def reset(self, seed: int) -> Observations:
        self._state = self._game.new_initial_state()
        self._chance, self._seat = np.random.default_rng(seed), 0
        self._paid = np.zeros(self.spec.seats)
        return self._after_chance()

    def step(self, actions: NDArray[Any]) -> HostStep:
        state, mover, action = self._state, self._seat, int(actions[0])
        if action not in state.legal_actions():
            raise ValueError(f"action {action} is not legal now")
        state.apply_action(action)
        seen, earned = self._after_chance(), np.array(state.returns())
        rewards, self._paid = (earned - self._paid).astype(np.float32), earned
        each = rewards if len(rewards) > 1 else None
        return HostStep(seen, float(rewards[mover]), state.is_terminal(), False, False, each)

    def legal_actions(self) -> NDArray[np.bool_]:
        legal = np.zeros((1, *self.spec.mask_shape), np.bool_)
        legal[0, self._state.legal_actions()] = True
        return legal

    def seat(self) -> int:
        return self._seat

    def openspiel_state(self) -> Any:
        return self._state.clone()

    def _after_chance(self) -> Observations:
        state = self._state
        while state.is_chance_node():
            outcomes, chances = zip(*state.chance_outcomes(), strict=True)
            state.apply_action(self._chance.choice(outcomes, p=np.divide(chances, sum(chances))))
        if not state.is_terminal():
            self._seat = state.current_player()
        observe = state.information_state_tensor if self._recalls else state.observation_tensor
        seat = np.arange(self.spec.seats) == self._seat
        return np.concatenate([observe(self._seat), seat], dtype=np.float32)[None]
