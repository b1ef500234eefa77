"""PPO's state in a `.flax_model` checkpoint, in Flax's own serialisation."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import jax
import numpy as np
from flax import serialization
from gymnasium.spaces import Box

from coachbox.configs import ConfigError, PPOConfig
from coachbox.configs.loading.loader import checked_config
from coachbox.configs.schemas.agents import AgentConfig
from coachbox.envs import EnvSpec
from coachbox.runlog.errors import RunError, Warn
from coachbox.runlog.storage.checkpoints import (
    Checkpoint,
    Header,
    checkpoint_path,
    read_checkpoint,
    write_checkpoint,
)
from coachbox.trainers.policies.policy import PolicySource
from coachbox.trainers.ppo.evaluation import NetworkPolicy
from coachbox.trainers.ppo.networks.agent import Agent, Params
from coachbox.trainers.ppo.networks.inputs import BatchStats, boxes_of, has_wide_bounds
from coachbox.trainers.ppo.state import Episodes, TrainState
from coachbox.trainers.ppo.stored_spec import spec_to_json

SUFFIX = ".flax_model"

Source = Path | str | Checkpoint


def save_checkpoint(
    path: Path | str,
    state: TrainState,
    *,
    metrics: Mapping[str, float] | None = None,
    ledger_position: int = 0,
) -> Path:
    """Write the state and its config to one compressed file, wholly or not at all.

    A path without a suffix is a folder, in which the file is named for its step.
    Episodes in progress are left out where a host environment or another process holds them.
    """
    header = Header(
        step=state.steps,
        config=state.config.to_dict(),
        ledger_position=ledger_position,
        metrics={name: float(x) for name, x in (metrics or {}).items() if np.isfinite(x)},
        spaces=spec_to_json(state.agent.spec),
    )
    if not isinstance(state.episodes, Episodes) or state.config.num_processes > 1:
        state = state.replace(episodes=None)
    return write_arrays(Path(path), header, _storable(state))


def write_arrays(path: Path, header: Header, arrays: Any) -> Path:
    """Write a tree of arrays as a checkpoint, with the present time unless the header has one."""
    if path.is_dir() or not path.suffix:
        path = checkpoint_path(path, header.step, SUFFIX)
    timestamp = header.timestamp or datetime.now(UTC).isoformat(timespec="seconds")
    header = header.model_copy(update={"timestamp": timestamp})
    write_checkpoint(path, header, serialization.to_bytes(arrays))
    return path


def load_checkpoint(source: Source, like: TrainState) -> TrainState:
    """The saved state, with the agent and config of `like`, such as `create_state` returns."""
    path, stored = _unpack(source)
    target = _storable(like.replace(episodes=like.episodes if stored["episodes"] else None))
    if not _fits(stored, target):
        raise RunError(f"{path} was saved with other networks or environments than this config's.")
    state: TrainState = jax.device_put(serialization.from_state_dict(target, stored))
    if not state.episodes:
        return state.replace(episodes=like.episodes)
    return state.replace(
        episodes=jax.tree.unflatten(jax.tree.structure(like.episodes), state.episodes)
    )


def load_weights(checkpoint: Checkpoint, fresh: TrainState, warn: Warn) -> TrainState:
    """A fresh state with a checkpoint's networks, normalisers and optimizer, to train further."""
    path, stored = _unpack(checkpoint)
    _require_same_policy(path, stored, fresh.params)
    _require_same_meaning(checkpoint, fresh.agent)
    seen = "observations"
    if (seen in stored["batch_stats"]) != (seen in fresh.batch_stats):
        raise ConfigError(f"{path} needs normalize_observations: {seen in stored['batch_stats']}.")
    target = fresh.replace(episodes=None)
    own = serialization.to_state_dict(target)
    fits = _fits(stored["params"], fresh.params)
    # A critic knows the reward that it was trained on, which a learned one must not inherit.
    if fits and fresh.reward_model is None and stored["reward_model"] is None:
        own |= {"params": stored["params"], "opt_state": stored["opt_state"]}
    else:
        if not fits:
            warn(f"The critic of {path.name} does not fit, so it and the optimizer start anew.")
        own["params"] = stored["params"] | {"critic": own["params"]["critic"]}
    for name, stats in stored["batch_stats"].items():
        if _fits(stats, fresh.batch_stats.get(name)):
            own["batch_stats"][name] = stats
    state: TrainState = jax.device_put(serialization.from_state_dict(target, own))
    return state.replace(episodes=fresh.episodes)


def policy_from_checkpoint(checkpoint: Checkpoint) -> PolicySource:
    """The saved actor as a player. It sees only its own surroundings, so any team size suits it."""
    config = saved_config(checkpoint)
    _unpack(checkpoint)  # It raises unless this is a PPO state.
    players: list[tuple[EnvSpec, NetworkPolicy]] = []

    def create(spec: EnvSpec) -> NetworkPolicy:
        if not players or players[-1][0] != spec:  # Reused, since a new one would compile again.
            network = saved_network(checkpoint, config, spec)
            player = NetworkPolicy(*network, config.eval_temperature)
            players[:] = [(spec, player)]
        return players[-1][1]

    return PolicySource(config.env, create, needs_jax=True, code=config.agent.code)


def saved_config(checkpoint: Checkpoint) -> PPOConfig:
    """The settings that a checkpoint was trained with."""
    config = checked_config(dict(checkpoint.header.config), str(checkpoint.path))
    assert isinstance(config, PPOConfig)
    return config


def saved_network(
    checkpoint: Checkpoint, config: PPOConfig, spec: EnvSpec
) -> tuple[Agent, Params, BatchStats]:
    """The agent on these spaces, with the weights and the normalisers that its policy needs."""
    path, stored = _unpack(checkpoint)
    agent = Agent(config.agent, spec)
    _require_same_policy(path, stored, jax.eval_shape(agent.init, jax.random.key(0)))
    fresh = agent.fresh_stats(observations=config.normalize_observations, rewards=False)
    needed = {name: stats for name, stats in fresh.items() if name == "observations"}
    return agent, stored["params"], serialization.from_state_dict(needed, stored["batch_stats"])


def _require_same_meaning(checkpoint: Checkpoint, agent: Agent) -> None:
    """Refuse settings under which weights of the same shapes would act differently."""
    theirs = PPOConfig.migrated(dict(checkpoint.header.config)).get("agent")
    if not isinstance(theirs, dict):
        return
    theirs, ours = AgentConfig().to_dict() | theirs, agent.config.to_dict()
    keys = ["activation", "scale_inputs", "conv_layers", "squash", "amount_scale", "card_numbers"]
    spaces = jax.tree.leaves([boxes_of(agent.spec), agent.spec.action_space])
    if any(isinstance(space, Box) and has_wide_bounds(space).any() for space in spaces):
        keys.append("wide_bounds")
    for key in keys:
        if theirs[key] != ours[key]:
            raise ConfigError(f"{checkpoint.path} needs agent.{key}: {theirs[key]}.")


def _storable(state: TrainState) -> TrainState:
    """Flatten the environment's state, which may be a pytree that Flax can't serialise."""
    return state.replace(episodes=jax.tree.leaves(state.episodes), rival=None)


def _require_same_policy(path: Path, stored: Any, params: Any) -> None:
    saved, needed = ({**tree, "critic": None} for tree in (stored["params"], params))
    if not _fits(saved, needed):
        raise ConfigError(
            f"{path} was trained with other observations, actions or layers than these. "
            "Leave out the setting or --env that changes them."
        )


def _unpack(source: Source) -> tuple[Path, Any]:
    checkpoint = source if isinstance(source, Checkpoint) else read_checkpoint(Path(source))
    try:
        stored: Any = serialization.msgpack_restore(checkpoint.state)
        _ = stored["params"]["actor"], stored["batch_stats"].keys(), stored["episodes"]
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise RunError(f"{checkpoint.path} does not hold a PPO state.") from error
    return checkpoint.path, {"reward_model": None, "rival": None, **stored}


def _fits(stored: Any, target: Any) -> bool:
    wanted = serialization.to_state_dict(target)
    return bool(jax.tree.map(np.shape, stored) == jax.tree.map(np.shape, wanted))
