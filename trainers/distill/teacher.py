"""The network that is distilled: finding it, checking it, and keeping a copy."""

from collections.abc import Callable
from pathlib import Path

from gymnasium.spaces import Box, Discrete

from coachbox.configs import ConfigError, EnvConfig
from coachbox.envs import EnvSpec
from coachbox.envs.words import why_unreadable
from coachbox.runlog.checkpoints import read_checkpoint, write_checkpoint
from coachbox.runlog.directory import RunDirectory
from coachbox.runlog.errors import RunError
from coachbox.trainers.policies.episodes import spec_of
from coachbox.trainers.policies.loading import read_policy
from coachbox.trainers.policies.policy import PolicySource

_COPY = "teacher.flax_model"


def find_teacher(name: str, runs_dir: Path, warn: Callable[[str], object]) -> PolicySource:
    """A PPO run's latest network, or a checkpoint's. None of its code is run."""
    teacher = read_policy(name, runs_dir, warn)
    if teacher.checkpoint is None:
        raise RunError(f"{name} is a built-in player, not a network. Name a PPO run.")
    trainer = read_checkpoint(teacher.checkpoint).header.config["trainer"]
    if trainer != "ppo":
        raise RunError(
            f"{name} is from the {trainer} trainer, so it is readable already: see "
            "`coachbox export`. Only a PPO run can be distilled."
        )
    return teacher


def kept_teacher(name: str, run: RunDirectory, warn: Callable[[str], object]) -> PolicySource:
    """The teacher as the run first found it, whatever has become of it since."""
    copy = run.checkpoints / _COPY
    if not copy.exists():
        original = find_teacher(name, run.path.parent, warn).checkpoint
        assert original
        checkpoint = read_checkpoint(original)
        write_checkpoint(copy, checkpoint.header, checkpoint.state)
    return find_teacher(str(copy), run.path.parent, warn)


def checked_spec(env: EnvConfig, teacher: PolicySource) -> EnvSpec:
    """The environment's spec, if both rules and the teacher can play it. This runs their code."""
    spec = spec_of(env)
    problem, actions = why_unreadable(spec), spec.action_space
    one_number = isinstance(actions, Box) and actions.shape == (1,) and actions.is_bounded()
    if not (problem or one_number or isinstance(actions, Discrete)):
        problem = "a rule gives one choice or one bounded number, and its actions are neither"
    if problem:
        raise ConfigError(f"A policy for {env.env_id} can't be distilled: {problem}.")
    teacher.create(spec)
    return spec
