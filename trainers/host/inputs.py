"""What a run takes from outside: data, of which it keeps a copy, and code, which it reads anew."""

from pathlib import Path

from pydantic import ValidationError

from coachbox.configs import ConfigError, PPOConfig, RunConfig
from coachbox.configs.code_digest import digest_of
from coachbox.configs.duel.embeddings import read_card_vectors
from coachbox.configs.schemas.chain import ChainConfig
from coachbox.configs.schemas.evolution import EvolutionConfig
from coachbox.configs.schemas.ppo import RULE_FILES
from coachbox.configs.schemas.textgrad import TextGradConfig
from coachbox.configs.trust import is_code
from coachbox.runlog.errors import RunError
from coachbox.runlog.storage.atomic import write_atomically
from coachbox.runlog.storage.checkpoints import (
    Checkpoint,
    last_whole_checkpoint,
    list_checkpoints,
    read_checkpoint,
)
from coachbox.runlog.storage.directory import RunDirectory, is_run, users_path
from coachbox.runlog.storage.provenance import file_digest
from coachbox.trainers.tasks import Splits, dataset_path, load_splits
from coachbox.trainers.textgrad.chain.start import chain_start, without_leak

_COPIED = ("dataset", "checkpoint", "init_from", "teacher", "embedding_file")


def checked_data_files(config: RunConfig, runs_dir: Path) -> list[Path]:
    """The data that a new run would read. Raises `ConfigError` if it could not."""
    if isinstance(config, PPOConfig) and config.checkpoint:
        return [starting_checkpoint(config.checkpoint, runs_dir).path]
    if isinstance(config, PPOConfig):
        return [*_embedding_files(config), *_teacher_files(config, runs_dir)]
    if isinstance(config, ChainConfig):
        source = chain_source(config, runs_dir)
        chain_start(config, _split(config, runs_dir), source)
        return [dataset_path(config.dataset or ""), *([source.path] if source else [])]
    if isinstance(config, TextGradConfig) and config.init_from:
        from coachbox.trainers.policies.readable import readable_checkpoint  # It loads NumPy.

        return [readable_checkpoint(config.init_from, runs_dir, lambda _: None).path]
    if not isinstance(config, EvolutionConfig):
        return []
    _split(config, runs_dir)
    return [dataset_path(config.dataset or "")]


def chain_source(config: ChainConfig, runs_dir: Path) -> Checkpoint | None:
    """What a chain's `init_from` names."""
    if config.init_from is None:
        return None
    if Path(config.init_from).suffix.lower() in RULE_FILES and Path(config.init_from).is_file():
        raise ConfigError(
            f"init_from: a chain starts from a run, and not from {Path(config.init_from).name}. "
            "Give the run, or put the texts under agents."
        )
    return starting_checkpoint(config.init_from, runs_dir, "init_from")


def starting_checkpoint(given: str, runs_dir: Path, key: str = "checkpoint") -> Checkpoint:
    """What the key names: a file, or the latest of a run, by its folder or its name."""
    path = Path(given)
    if not path.exists() and path.parent == Path.cwd() and is_run(runs_dir / path.name):
        path = runs_dir / path.name
    try:
        if not is_run(path):
            return read_checkpoint(path)
        checkpoint, _ = last_whole_checkpoint(RunDirectory.open(path).checkpoints)
    except RunError as error:
        raise ConfigError(f"{key}: {error}") from error
    if checkpoint is None:
        raise ConfigError(f"{key}: the run {path} has saved none yet.")
    return checkpoint


def stored_splits(config: EvolutionConfig | ChainConfig, run: RunDirectory) -> Splits:
    """The data as the run first split it, whatever has become of the file since."""
    if not run.data.exists():
        if list_checkpoints(run.checkpoints) and (changed := changed_inputs(run, config)):
            raise RunError(
                f"{run.data} is missing, and {changed[0]} has changed since the run began. "
                "Restore either, or start a new run."
            )
        write_atomically(run.data, _split(config, run.path.parent).model_dump_json().encode())
    try:
        return Splits.model_validate_json(run.data.read_bytes())
    except ValidationError:
        raise RunError(f"{run.data} is damaged. Delete it to read the dataset again.") from None


def changed_inputs(run: RunDirectory, config: RunConfig) -> list[Path]:
    """The files that the config names and the run has copied, which now hold something else."""
    digests = run.manifest.provenance.get("sha256")
    digests = digests if isinstance(digests, dict) else {}
    named = (getattr(config, key, None) for key in _COPIED)
    files = (Path(name) for name in named if name in digests)
    return [file for file in files if file_digest(file) not in (None, digests[str(file)])]


def code_digests(run: RunDirectory, config: RunConfig) -> dict[str, str]:
    """A hash of each piece of the user's code, and of the prompts, that a score depends on."""
    prompts = users_path(getattr(config, "prompts_dir", None), run)
    references = [*filter(is_code, config.needs_trust), *([str(prompts)] if prompts else [])]
    return {reference: digest_of(reference) for reference in references}


def _embedding_files(config: PPOConfig) -> list[Path]:
    if not config.embedding_file:
        return []
    read_card_vectors(config.embedding_file)
    return [Path(config.embedding_file)]


def _teacher_files(config: PPOConfig, runs_dir: Path) -> list[Path]:
    if not config.init_from:
        return []
    from coachbox.trainers.ppo.imitation.teachers import checked_teacher_files  # It loads NumPy.

    return checked_teacher_files(config, runs_dir)


def _split(config: EvolutionConfig | ChainConfig, runs_dir: Path) -> Splits:
    if config.dataset is None:
        raise ConfigError(
            "dataset is required: a file of queries, or advice, capitals or sentiment."
        )
    splits = load_splits(config, config.seed, validate=config.metric is not None)
    source = chain_source(config, runs_dir) if isinstance(config, ChainConfig) else None
    return without_leak(splits, source)
