"""The settings that suit an environment. They follow from what it is, and never from its name."""

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from coachbox.configs.schemas.agents import nature_cnn_agent
from coachbox.configs.schemas.ppo import PPOConfig, nearest_divisor
from coachbox.envs.adapters.observations import boxes_of
from coachbox.envs.core.spec import EnvSpec
from coachbox.envs.vector.worker_pool import usable_cores
from coachbox.runlog.reading.formatting import counted
from coachbox.trainers.ppo.defaults.survey import Survey

Values = dict[str, Any]
"""Settings by their dotted keys."""

_USUAL: Values = {
    "update_epochs": 8,
    "learning_rate": 1e-3,
    "anneal_lr": True,
    "gamma": 0.995,
    "ent_coef": 0.003,
    "vf_coef": 0.5,
    "max_grad_norm": 0.5,
    "normalize_observations": True,
    "normalize_rewards": True,
    "eval_temperature": 0,
}
_PICTURES: Values = {
    "update_epochs": 4,
    "learning_rate": 2.5e-4,
    "gamma": 0.99,
    "clip_coef": 0.1,
    "ent_coef": 0.01,
    "eval_temperature": 1,
    **{f"agent.{key}": value for key, value in nature_cnn_agent().to_dict().items()},
}
"""The usual settings for Atari."""
_MANY_INPUTS: Values = {
    "update_epochs": 4,
    "gamma": 0.99,
    "ent_coef": 0.01,
    "agent.actor_layers": [128, 128],
    "agent.critic_layers": [128, 128],
    "agent.activation": "relu",
}
_FEW_INPUTS = 64
_SMALLEST_PICTURE = 36
_ROLLOUT_INPUTS, _MINIBATCH_INPUTS = 2**28, 2**25
"""The most observed numbers in each, which bounds the memory."""
_WORTH_WORKERS_SECONDS = 20
"""If all of a run's steps take less, starting more workers costs about what they save."""
_SLOW_STEP_SECONDS = 1e-3
"""Below this, a worker needs several environments to spread the cost of choosing actions."""


def suited_settings(config: PPOConfig, found: Survey) -> tuple[Values, str]:
    """Values for the config's open keys, and the facts that they follow from."""
    spec, values = found.spec, dict(_USUAL)
    boxes = list(boxes_of(spec.observation_space).values())
    inputs = sum(math.prod(box.shape) for box in boxes)
    pictures = [box for box in boxes if len(box.shape) == 3]
    has_pictures = bool(pictures) and all(min(b.shape[:2]) >= _SMALLEST_PICTURE for b in pictures)
    if has_pictures:
        values |= _PICTURES
    elif inputs > _FEW_INPUTS:
        values |= _MANY_INPUTS
    if isinstance(spec.action_space, Box) and (count := spec.action_space.shape[0]) > 1:
        # Together the actions start with the noise of one. More keeps a body from learning to move.
        values |= {"ent_coef": 0, "agent.log_std_init": round(-math.log(count) / 2, 2)}
    if spec.num_agents > 1:
        values |= {"update_epochs": 4, "gamma": 0.99}
    if has_pictures or spec.tables or not (config.agent.scale_inputs and _need_normalising(boxes)):
        values["normalize_observations"] = False
    if config.given(["reward_scale"]):
        values["normalize_rewards"] = False
    values |= _sizes(config, found, inputs * spec.num_agents, has_pictures)
    facts = [
        "pictures" if has_pictures else counted(inputs, "input"),
        _actions(spec),
        *([f"{spec.num_agents} agents"] if spec.num_agents > 1 else []),
        *([f"{1 / found.step_seconds:,.0f} steps a second"] if found.step_seconds else []),
    ]
    return values, ", ".join(facts)


def _need_normalising(boxes: list[Box]) -> bool:
    """Whether the inputs are measures. Flags and ids keep their meaning only as they are."""
    if grids := [box for box in boxes if len(box.shape) == 3]:
        # A small grid of bytes holds codes, which seldom come near 255.
        return all(box.dtype == np.uint8 and box.high.max() == 255 for box in grids)
    are_scaled = all(box.low.min() >= -1 and box.high.max() <= 1 for box in boxes)
    are_many = sum(math.prod(box.shape) for box in boxes) > _FEW_INPUTS
    return any(box.dtype.kind == "f" for box in boxes) and not (are_scaled and are_many)


def _sizes(config: PPOConfig, found: Survey, inputs: int, has_pictures: bool) -> Values:
    """A rollout's shape, for about 250 updates in a run, and what follows from it."""

    def unless_given(key: str, value: int, multiple_of: int = 1) -> int:
        if key not in config.chosen_keys:
            return int(getattr(config, key))
        return multiple_of * math.ceil(value / multiple_of)

    largest = min(
        65536 if found.is_jax else 1024 if has_pictures else 16384,
        2 ** math.floor(math.log2(max(1, _ROLLOUT_INPUTS / inputs))),
    )
    batch = min(max(2 ** round(math.log2(config.total_timesteps / 250)), 256), largest)
    copies = config.num_actors * config.num_processes
    learners, parts = max(1, len(config.learner_device_ids)), unless_given("num_minibatches", 1)
    wanted = max(batch // 64, 16) if found.is_jax else max(batch // 256, 8)
    env_parts = parts if config.agent.recurrent else 1
    if "num_steps" not in config.chosen_keys:
        wanted = max(batch // config.num_steps, 1)
        env_parts = max(env_parts, parts // math.gcd(parts, config.num_steps))
    envs = unless_given("local_num_envs", math.ceil(wanted / copies), learners * env_parts)
    steps = unless_given("num_steps", max(batch // (envs * copies), 16), parts // env_parts)
    batch, shard = envs * copies * steps, envs * config.num_actors // learners
    fewest = math.ceil(batch * inputs / _MINIBATCH_INPUTS)
    if config.agent.recurrent:
        minibatches = nearest_divisor(shard, max(fewest, 4))
    else:
        usual = min(batch // 64, 4 if has_pictures else 16)
        minibatches = nearest_divisor(shard * steps, max(fewest, usual))
    updates = config.total_timesteps // batch
    return {
        "local_num_envs": envs,
        "num_steps": steps,
        "num_minibatches": minibatches,
        "num_env_workers": _workers(config, found, envs, has_pictures),
        "log_interval": max(1, updates // 200),
        "eval_interval": max(10, math.ceil(updates / 4)),
    }


def _workers(config: PPOConfig, found: Survey, envs: int, has_pictures: bool) -> int:
    if found.step_seconds * config.total_timesteps < _WORTH_WORKERS_SECONDS:
        return 1
    cores = len(usable_cores())
    fewest_envs = 1 if has_pictures or found.step_seconds > _SLOW_STEP_SECONDS else 4
    return nearest_divisor(envs, min(cores // config.num_actors, envs // fewest_envs))


def _actions(spec: EnvSpec) -> str:
    if isinstance(spec.action_space, Box):
        return counted(spec.action_space.shape[0], "continuous action")
    return f"{' x '.join(map(str, spec.mask_shape))} discrete actions"
