"""The network that is distilled: finding it, checking it, and keeping a copy."""

from pathlib import Path

from gymnasium.spaces import Box

from coachbox.configs import ConfigError, EnvConfig
from coachbox.envs import EnvSpec
from coachbox.envs.core.words import why_unreadable
from coachbox.runlog.errors import RunError, Warn
from coachbox.runlog.storage.checkpoints import Checkpoint, read_copy, write_checkpoint
from coachbox.runlog.storage.directory import RunDirectory
from coachbox.trainers.evaluation.episodes import spec_of
from coachbox.trainers.policies.loading import find_policy, policy_of, saved_by
from coachbox.trainers.policies.policy import PolicySource
from coachbox.trainers.policies.readable import readable_spec

_COPY = "teacher.flax_model"


def find_teacher(name: str, runs_dir: Path, warn: Warn) -> Checkpoint:
    """A PPO run's latest checkpoint, or the one in a file."""
    checkpoint = find_policy(name, runs_dir, warn, "a checkpoint file")
    if not isinstance(checkpoint, Checkpoint):
        raise RunError(f"{name} is not a network. Only a PPO run can be distilled.")
    return _of_weights(checkpoint, name)


def _of_weights(checkpoint: Checkpoint, name: str) -> Checkpoint:
    if saved_by(checkpoint).learns != "weights":
        trainer = checkpoint.header.config["trainer"]
        raise RunError(
            f"{name} is from the {trainer} trainer, and only a PPO run can be distilled. "
            "It is in words already, which `coachbox export` writes out."
        )
    if checkpoint.header.config.get("reward") == "preferences":
        raise RunError(
            f"{name} learned from preferences. Rules are chosen by the environment's reward, so "
            "they would not keep its behaviour."
        )
    return checkpoint


def kept_teacher(name: str, run: RunDirectory, warn: Warn) -> PolicySource:
    """Load the run's copy of the teacher, making it first if need be. This runs no user code."""
    copy = run.checkpoints / _COPY
    if not copy.exists():
        original = find_teacher(name, run.path.parent, warn)
        write_checkpoint(copy, original.header, original.state)
    return policy_of(_of_weights(read_copy(copy, name), str(copy)), name)


def checked_spec(env: EnvConfig, teacher: PolicySource) -> EnvSpec:
    """Check that both rules and the teacher can play the environment. This runs their code."""
    spec = spec_of(env)
    if problem := _obstacle(spec):
        raise ConfigError(f"A network for {env.env_id} can't be distilled: {problem}.")
    teacher.create(spec)
    return readable_spec(env)


def _obstacle(spec: EnvSpec) -> str | None:
    seen = spec.observation_space
    if spec.seats > 1:
        return "it plays a game of several sides, and rules play none"
    if not isinstance(seen, Box) or len(seen.shape) != 1:
        return (
            "it sees pictures or tables, and rules need a list of named numbers. Train one on "
            "such a list, as with observation=state on pistonball"
        )
    if not spec.fields and not spec.masked:
        return f"rules need a name for each of the {seen.shape[0]} numbers that it sees"
    return why_unreadable(spec)
