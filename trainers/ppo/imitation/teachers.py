"""The policy that a PPO run's `init_from` names: finding it, trying it, and keeping a copy."""

import shlex
from dataclasses import replace
from pathlib import Path

from gymnasium.spaces import Dict

from coachbox.configs import ConfigError, EnvConfig, PPOConfig
from coachbox.llm.readiness import require_price
from coachbox.runlog.errors import RunError, Warn
from coachbox.runlog.storage.atomic import write_atomically
from coachbox.runlog.storage.directory import RunDirectory, runs_folder
from coachbox.trainers.evaluation.episodes import LiveEpisode, open_env, spec_of
from coachbox.trainers.policies.builtin import builtin_policy
from coachbox.trainers.policies.loading import find_policy, policy_of, server_of
from coachbox.trainers.policies.players import as_played
from coachbox.trainers.policies.policy import PolicySource
from coachbox.trainers.trust import require_trust

_COPY = "teacher"
_WITHOUT_JAX = ("pistonball", "cartpole", "duel")
"""Environments that open without JAX, and so before a run has chosen its device."""


def checked_teacher_files(config: PPOConfig, runs_dir: Path) -> list[Path]:
    """The teacher's files. Refuses a teacher that does not fit, if telling needs no JAX."""
    teacher = _read(str(config.init_from), config, runs_dir, lambda _: None)
    if (env := config.env).env_id in _WITHOUT_JAX:
        if not teacher.needs_jax:
            _require_fit(teacher, config)
        elif (own := teacher.env) and own.env_id in _WITHOUT_JAX and _shapes(own) != _shapes(env):
            raise _misfit(config, f"{config.init_from} had other observations or actions.")
    return [teacher.checkpoint] if teacher.checkpoint else []


def teacher_of(config: PPOConfig, run: RunDirectory, warn: Warn) -> PolicySource:
    """Load the teacher from the run's own copy, which the first call makes."""
    copy = next(run.checkpoints.glob(f"{_COPY}.*"), None)
    teacher = _read(str(copy or config.init_from), config, run.path.parent, warn)
    _require_fit(teacher, config)
    if teacher.checkpoint and not copy:
        if teacher.env and as_played(teacher.env) != as_played(config.env):
            warn(f"{config.init_from} was made for another environment, or other settings of it.")
        run.checkpoints.mkdir(exist_ok=True)
        copy = run.checkpoints / f"{_COPY}{teacher.checkpoint.suffix}"
        write_atomically(copy, teacher.checkpoint.read_bytes())
    return teacher


def _read(name: str, config: PPOConfig, runs_dir: Path, warn: Warn) -> PolicySource:
    try:
        teacher = policy_of(find_policy(name, runs_folder(runs_dir), warn), name, warn)
        needs = [*teacher.code, *(server_of(teacher) if config.env.needs_trust else ())]
        require_trust(needs, name, f"first run `coachbox eval {shlex.quote(name)}`")
    except (ConfigError, RunError) as error:
        raise ConfigError(f"init_from: {error}") from error
    if teacher.client and config.budget_usd is not None:
        require_price(teacher.client.config)
    if teacher.checkpoint or builtin_policy(name):
        return teacher
    return replace(teacher, checkpoint=Path(name))


def _require_fit(teacher: PolicySource, config: PPOConfig) -> None:
    with open_env(config.env) as env:
        try:
            policy = teacher.create(env.spec)
            if not teacher.checkpoint:  # A built-in player finds out only at its first move.
                policy.act([LiveEpisode(env, config.env, 0, None).turn])
        except (ConfigError, ValueError) as error:
            raise _misfit(config, str(error)) from error


def _misfit(config: PPOConfig, reason: str) -> ConfigError:
    return ConfigError(f"init_from can't play {config.env_id} here: {reason}")


def _shapes(env: EnvConfig) -> object:
    spec = spec_of(env)
    seen = spec.observation_space
    boxes = dict(seen.spaces) if isinstance(seen, Dict) else {"": seen}
    return {name: box.shape for name, box in boxes.items()}, spec.action_space
