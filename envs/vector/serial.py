"""Host environments, stepped one after another."""

from collections.abc import Sequence
from contextlib import suppress
from random import Random
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from coachbox.configs.schemas.envs.base import EnvConfig
from coachbox.envs.adapters.failures import explained
from coachbox.envs.adapters.gymnasium.env import GymnasiumEnv
from coachbox.envs.adapters.wrappers import AdaptedEnv
from coachbox.envs.core.host_env import Departures, HostEnv
from coachbox.envs.core.masks import never_empty
from coachbox.envs.core.spec import Observations, Sight
from coachbox.envs.core.vector_env import VectorEnv, VectorStep
from coachbox.envs.registry import create_host_env
from coachbox.envs.vector.info_totals import InfoTotals
from coachbox.envs.vector.sights import leafwise, require_finite, set_rows, take_rows, with_rows


class SerialEnvs(VectorEnv):
    """The environments at the indices `share` of a batch. Each one's seeds depend on its index."""

    def __init__(self, config: EnvConfig, share: range) -> None:
        self._config = config
        self._share = share
        self._envs: list[HostEnv] = []
        self._seeds: list[Random] = []
        self._info = InfoTotals()
        try:
            with explained(config, "could not be made"):
                self._envs.extend(create_host_env(config) for _ in share)
        except BaseException:
            self.close()
            raise
        for env in self._envs:
            env.begin_training()
        first = self._envs[0]
        self._is_plain_gymnasium = type(first) is GymnasiumEnv and not first.shaping.applies
        """If so, they step together, and no player departs."""
        self.spec = first.spec
        self.num_envs = len(share)

    def reset(self, seed: int) -> Sight:
        self._seeds = [Random(f"{seed}/{place}") for place in self._share]
        with explained(self._config):
            starts = [env.reset(self._next_seed(i)) for i, env in enumerate(self._envs)]
            return self._sight(self._envs, leafwise(np.array, starts))

    def step(self, actions: NDArray[Any]) -> VectorStep:
        envs, space = self._envs, self.spec.action_space
        actions = np.asarray(actions)
        if isinstance(space, Box):
            actions = np.minimum(np.maximum(actions, space.low), space.high)
        with explained(self._config):
            seen, paid, flags = self._step_all(actions)
            rewards = np.array(paid, np.float32).reshape(len(envs), -1)
            raw_rewards = None
            if envs[0].shaped_rewards() is not None:
                raw_rewards, rewards = rewards, np.array([env.shaped_rewards() for env in envs])
            require_finite(self._config.env_id, "a reward", rewards)
            departures = {} if self._is_plain_gymnasium else self._departures(seen)
            terminated, truncated, success = np.array(flags, np.bool_)
            truncated &= ~terminated

            cut = truncated.nonzero()[0].tolist()
            last = self._sight([envs[i] for i in cut], take_rows(seen, cut)) if cut else None
            aborts = {i: end.fault for i in cut if (end := envs[i].ending()) and end.fault}
            for index in (terminated | truncated).nonzero()[0].tolist():
                set_rows(seen, index, self._restart(index))
            sight = self._sight(envs, seen)
            reached = with_rows(sight, cut, last) if last else None
        return VectorStep(
            sight, rewards, terminated, truncated, success, reached, raw_rewards, departures, aborts
        )

    def action_scores(self, wanted: NDArray[np.bool_]) -> NDArray[np.float32]:
        scores = np.zeros((self.num_envs, self.spec.num_agents, *self.spec.mask_shape), np.float32)
        with explained(self._config):
            for place in np.flatnonzero(wanted):
                scores[place] = self._envs[place].action_scores()
        return scores

    def take_info(self) -> dict[str, tuple[float, int]]:
        return self._info.take()

    def is_raw_atari(self) -> bool:
        return self._envs[0].is_raw_atari()

    def close(self) -> None:
        envs, self._envs = self._envs, []
        for env in envs:
            with suppress(Exception):  # One that has failed must not keep the rest open.
                env.close()

    def _step_all(self, actions: NDArray[Any]) -> tuple[Observations, Any, Any]:
        """The observations, the rewards, and [terminated, truncated, success] by environment."""
        envs: list[Any] = self._envs
        if self._is_plain_gymnasium:
            return GymnasiumEnv.step_together(envs, actions, self._info)
        steps = [env.step(row) for env, row in zip(envs, actions, strict=True)]
        for env in envs:
            if info := env.step_info():
                self._info.add(info)
        seen, reward, *flags, each = zip(*steps, strict=True)
        return leafwise(np.array, seen), each if self.spec.reward_count > 1 else reward, flags

    def _departures(self, seen: Observations) -> dict[int, Departures]:
        """Collect the departures of the last step. Call it before any environment restarts."""
        found = {place: gone for place, env in enumerate(self._envs) if (gone := env.departures())}
        for place, gone in found.items():
            if gone.observations is None and gone.truncated.any():
                found[place] = gone._replace(observations=take_rows(seen, place))
        return found

    def _next_seed(self, index: int) -> int:
        return self._seeds[index].getrandbits(31)

    def _restart(self, index: int) -> Observations:
        env, seed = self._envs[index], self._next_seed(index)
        return env.restart(seed) if isinstance(env, AdaptedEnv) else env.reset(seed)

    def _sight(self, envs: Sequence[HostEnv], batch: Observations) -> Sight:
        spec = self.spec
        require_finite(self._config.env_id, "an observation", batch)
        masks = np.array([env.legal_actions() for env in envs], np.bool_) if spec.masked else None
        out = leafwise(np.array, [env.seats_out() for env in envs]) if spec.seats > 1 else None
        state = None
        if spec.state_space is not None:
            state = leafwise(np.array, [env.global_state() for env in envs])
        if state is not None:
            require_finite(self._config.env_id, "a global state", state)
        return Sight(
            batch,
            masks=None if masks is None else never_empty(masks, spec.action_space),
            seat=np.array([env.seat() for env in envs], np.int32) if spec.seats > 1 else None,
            present=np.array([env.present() for env in envs]) if spec.agents_leave else None,
            state=state,
            seats_out=out,
        )
