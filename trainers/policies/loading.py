"""From what the user typed to a player: a built-in name, a run or a checkpoint file."""

import warnings
from dataclasses import replace
from pathlib import Path

from coachbox.configs.plugins import TRAINERS, installed
from coachbox.configs.suggestions import nearest
from coachbox.configs.trust import servers_of
from coachbox.runlog.errors import RunError, Warn
from coachbox.runlog.storage.checkpoints import Checkpoint, last_whole_checkpoint, read_checkpoint
from coachbox.runlog.storage.directory import find_run, is_run, list_runs, runs_folder
from coachbox.trainers.policies.builtin import BUILTIN_POLICIES, builtin_policy
from coachbox.trainers.policies.policy import PolicySource
from coachbox.trainers.policies.rules.files import is_rules_file, rules_from_file
from coachbox.trainers.registry import TrainerSpec, trainer_spec
from coachbox.trainers.trust import require_trust

Found = Checkpoint | Path | PolicySource
"""A checkpoint, a file of rules that is yet to be read, or a built-in player."""


def load_policy(
    name_or_path: str | Path,
    runs_dir: Path | str | None = None,
    warn: Warn = warnings.warn,
    *,
    trust: bool = False,
) -> PolicySource:
    """Load the player that `coachbox eval` would use. A run gives its last whole checkpoint.

    If it has Python code or a server that this user has never named, it needs `trust`.
    """
    name = str(name_or_path)
    source = policy_of(find_policy(name, runs_folder(runs_dir), warn), name, warn)
    check_trust(source, name, "load it with trust=True, or evaluate it", trust=trust)
    return source


def check_trust(source: PolicySource, name: str, verb: str, *, trust: bool) -> None:
    """Refuse a stranger's Python code or server, unless `trust` grants it."""
    code = [*source.code, *(source.env.needs_trust if source.env else ())]
    require_trust([*code, *server_of(source)], name, verb, trust=trust)


def server_of(source: PolicySource) -> tuple[str, ...]:
    """The server of a player's model, which needs trust before it sees the user's environment."""
    return servers_of(source.client.config) if source.client else ()


def find_policy(name: str, runs_dir: Path, warn: Warn, wanted: str | None = None) -> Found:
    """Find the checkpoint, file of rules or built-in player that a POLICY argument names.

    A caller that takes no built-in player says in `wanted` which files it takes, for the error.
    """
    if builtin := builtin_policy(name):
        if is_run(runs_dir / name):
            warn(
                f"{name} is the built-in player. For the run of that name, give {runs_dir / name}."
            )
        return builtin
    if is_rules_file(Path(name)):
        return Path(name)
    return find_checkpoint(name, runs_dir, warn, wanted)


def saved_by(checkpoint: Checkpoint) -> TrainerSpec:
    """The trainer that wrote a checkpoint."""
    trainer = str(checkpoint.header.config.get("trainer"))
    if trainer not in installed(TRAINERS):
        raise RunError(f"{checkpoint.path} is from the unknown trainer {trainer!r}.")
    return trainer_spec(checkpoint.header.config)


def policy_of(found: Found, name: str, warn: Warn = warnings.warn) -> PolicySource:
    """Load a player without running its code. The caller must check that it is trusted."""
    if not isinstance(found, Checkpoint):
        return rules_from_file(found, warn) if isinstance(found, Path) else found
    spec = saved_by(found)
    if spec.load_answerer:
        raise RunError(
            f"{name} holds prompts, which play no environment. `coachbox eval` scores them on "
            "their data, and `coachbox export` writes them out."
        )
    if spec.load_policy is None:
        raise RunError(f"{name} is from a trainer whose checkpoints can't be played.")
    return replace(spec.load_policy(found), checkpoint=found.path)


def find_checkpoint(name: str, runs_dir: Path, warn: Warn, wanted: str | None = None) -> Checkpoint:
    """A run's last whole checkpoint, or the file of this name."""
    if is_run(runs_dir / name) or is_run(Path(name)):
        run = find_run(name, runs_dir)
        checkpoint, damaged = last_whole_checkpoint(run.checkpoints)
        for path in damaged:
            warn(f"{path} is damaged, so an earlier checkpoint is used.")
        if checkpoint is None:
            raise RunError(
                f"{run.name} has no checkpoint yet. Let it train, or save it in the TUI."
            )
        return checkpoint
    if Path(name).is_file():
        return read_checkpoint(Path(name))
    players = [] if wanted else [*BUILTIN_POLICIES, "mcts:100"]
    match = nearest(name, [*players, *(path.name for path in list_runs(runs_dir))])
    anything = f", a checkpoint file, a file of rules or a built-in player ({', '.join(players)})"
    raise RunError(
        f"{name!r} is not a run in {runs_dir}{f' or {wanted}' if wanted else anything}."
        f"{f' Did you mean {match}?' if match else ''}"
    )
