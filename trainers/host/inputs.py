"""The data that a run takes from outside, of which it keeps a copy."""

from pathlib import Path

from pydantic import ValidationError

from coachbox.configs import ConfigError, PPOConfig, RunConfig
from coachbox.configs.duel.embeddings import read_card_vectors
from coachbox.configs.evolution import EvolutionConfig
from coachbox.runlog.atomic import write_atomically
from coachbox.runlog.checkpoints import Checkpoint, last_whole_checkpoint, read_checkpoint
from coachbox.runlog.directory import RunDirectory, is_run
from coachbox.runlog.errors import RunError
from coachbox.trainers.tasks import Splits, dataset_path, load_splits


def checked_data_files(config: RunConfig, runs_dir: Path) -> list[Path]:
    """The data that a new run would read. Raises `ConfigError` if it could not."""
    if isinstance(config, PPOConfig) and config.checkpoint:
        return [starting_checkpoint(config.checkpoint, runs_dir).path]
    if isinstance(config, PPOConfig) and config.embedding_file:
        read_card_vectors(config.embedding_file)
        return [Path(config.embedding_file)]
    if not isinstance(config, EvolutionConfig):
        return []
    _split(config)
    return [dataset_path(config.dataset or "")]


def starting_checkpoint(given: str, runs_dir: Path) -> Checkpoint:
    """What `checkpoint` names: a file, or the latest of a run, by its folder or its name."""
    path = Path(given)
    if not path.exists() and path.parent == Path.cwd() and is_run(runs_dir / path.name):
        path = runs_dir / path.name
    try:
        if not is_run(path):
            return read_checkpoint(path)
        checkpoint, _ = last_whole_checkpoint(RunDirectory.open(path).checkpoints)
    except RunError as error:
        raise ConfigError(f"checkpoint: {error}") from error
    if checkpoint is None:
        raise ConfigError(f"checkpoint: the run {path} has saved none yet.")
    return checkpoint


def stored_splits(config: EvolutionConfig, run: RunDirectory) -> Splits:
    """The data as the run first split it, whatever has become of the file since."""
    if not run.data.exists():
        write_atomically(run.data, _split(config).model_dump_json().encode())
    try:
        return Splits.model_validate_json(run.data.read_bytes())
    except ValidationError:
        raise RunError(f"{run.data} is damaged. Delete it to read the dataset again.") from None


def _split(config: EvolutionConfig) -> Splits:
    if config.dataset is None:
        raise ConfigError(
            "dataset is required: a file of queries, or advice, capitals or sentiment."
        )
    return load_splits(config, config.seed, validate=config.metric is not None)
