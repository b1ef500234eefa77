"""Making sure that an environment suits text and rules."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coachbox.configs import ConfigError, EnvConfig
from coachbox.envs import EnvSpec, ExternalEnv, ObservationField
from coachbox.envs.core.spec import Observations
from coachbox.envs.core.words import why_unreadable
from coachbox.trainers.evaluation.episodes import LiveEpisode, open_env, play_episodes, spec_of
from coachbox.trainers.policies.builtin import RandomPolicy
from coachbox.trainers.policies.policy import Turn

_TRIAL_STEPS = 50
_SURVEY_SEEDS, _SURVEY_STEPS = range(16), 200


def readable_spec(config: EnvConfig, *, model_acts: bool = False) -> EnvSpec:
    """The spec of an environment that rules, or a model, can play. Else raises `ConfigError`."""
    spec = spec_of(config)
    if not (model_acts and spec.in_text) and (problem := why_unreadable(spec)):
        raise ConfigError(f"{config.env_id}: {problem}.")
    if isinstance(config, ExternalEnv) and not _repeats(config):
        raise ConfigError(
            f"{config.env_id}: the same seed and actions gave different episodes, so policies "
            "can't be compared on the same starts. Draw all chance from a generator of its own "
            "that reset(seed=...) seeds: in Gymnasium, self.np_random."
        )
    return spec


def with_finite_ranges(config: EnvConfig, spec: EnvSpec) -> EnvSpec:
    """Give each unbounded field the range that random play meets."""
    if all(math.isfinite(field.high - field.low) for field in spec.fields):
        return spec
    seen: list[Observations] = []

    class Observer(RandomPolicy):
        def act(self, turns: Sequence[Turn]) -> NDArray[Any]:
            seen.extend(turn.observations for turn in turns)
            return super().act(turns)

    list(play_episodes(Observer, config, _SURVEY_SEEDS, num_envs=1, max_steps=_SURVEY_STEPS))
    rows = np.concatenate(seen)
    ranges = zip(spec.fields, rows.min(axis=0).tolist(), rows.max(axis=0).tolist(), strict=True)
    return replace(spec, fields=tuple(_bounded(*one) for one in ranges))


def _bounded(field: ObservationField, least: float, most: float) -> ObservationField:
    low = field.low if math.isfinite(field.low) else least
    high = field.high if math.isfinite(field.high) else most
    return replace(field, low=low, high=high if high > low else low + 1)


def _repeats(config: EnvConfig) -> bool:
    """Whether a seed gives the same episode twice. Stepping in turn exposes shared randomness."""
    with open_env(config) as first, open_env(config) as second:
        one, other = (LiveEpisode(env, config, 1, _TRIAL_STEPS) for env in (first, second))
        if first.spec.in_text:  # No action is sure to be accepted.
            return np.array_equal(one.turn.observations, other.turn.observations)
        player = RandomPolicy(first.spec)
        while np.allclose(one.turn.observations, other.turn.observations, equal_nan=True):
            if one.over or other.over:
                return one.over == other.over
            actions = player.act([one.turn])[0]
            if not math.isclose(one.step(actions), other.step(actions), rel_tol=1e-5):
                break
    return False
