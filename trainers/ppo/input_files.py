"""The files that a new PPO run reads."""

from pathlib import Path

from coachbox.configs import PPOConfig
from coachbox.envs.duel.cards.embeddings import read_card_vectors
from coachbox.trainers.inputs import starting_checkpoint


def input_files(config: PPOConfig, runs_dir: Path) -> list[Path]:
    """Raises `ConfigError` if one can't be used. It loads no JAX."""
    if config.checkpoint:
        return [starting_checkpoint(config.checkpoint, runs_dir).path]
    files = []
    if config.embedding_file:
        read_card_vectors(config.embedding_file)
        files.append(Path(config.embedding_file))
    if config.init_from:
        from coachbox.trainers.ppo.imitation.teachers import checked_teacher_files  # Loads NumPy.

        files += checked_teacher_files(config, runs_dir)
    return files
