"""The state at step 0, with the weights of `checkpoint` or the vectors of `embedding_file`."""

import warnings
from typing import Any

from coachbox.configs import ConfigError, PPOConfig
from coachbox.envs import JaxEnv, VectorEnv
from coachbox.envs.duel.cards.embeddings import read_card_vectors
from coachbox.runlog.errors import Warn
from coachbox.runlog.storage.checkpoints import read_copy, write_checkpoint
from coachbox.runlog.storage.directory import RunDirectory, runs_folder
from coachbox.trainers.inputs import starting_checkpoint
from coachbox.trainers.ppo.checkpoints import SUFFIX, load_weights, save_checkpoint
from coachbox.trainers.ppo.networks.card_encoder import with_card_vectors
from coachbox.trainers.ppo.state import TrainState, random_state


def create_state(config: PPOConfig, env: JaxEnv[Any] | VectorEnv) -> TrainState:
    """The state at step 0: drawn from the seed, with what `checkpoint` or `embedding_file` give."""
    if config.init_from:
        raise ConfigError(
            "init_from: only a run imitates. Train one, and give its "
            "checkpoints/imitated.flax_model as checkpoint."
        )
    fresh = random_state(config, env)
    if config.checkpoint:
        checkpoint = starting_checkpoint(config.checkpoint, runs_folder(None))
        return load_weights(checkpoint, fresh, warnings.warn)
    return _with_embeddings(fresh, config.embedding_file) if config.embedding_file else fresh


def starting_state(fresh: TrainState, run: RunDirectory, warn: Warn) -> TrainState:
    """The same for a run, which keeps a copy, so that it can resume without those files."""
    config, copy = fresh.config, run.checkpoints / f"start{SUFFIX}"
    if not (source := config.checkpoint or config.embedding_file):
        return fresh
    if copy.exists():
        return load_weights(read_copy(copy, source), fresh, lambda _: None)
    if config.checkpoint:
        checkpoint = starting_checkpoint(source, run.path.parent)
        state = load_weights(checkpoint, fresh, warn)
        write_checkpoint(copy, checkpoint.header, checkpoint.state)
    else:
        state = _with_embeddings(fresh, source)
        save_checkpoint(copy, state)
    return state


def _with_embeddings(state: TrainState, path: str) -> TrainState:
    tables = state.agent.spec.tables
    if tables is None or not state.agent.reads_tables:
        raise ConfigError("embedding_file: is for a card game, read by the built-in encoder.")
    params = with_card_vectors(state.params, tables, read_card_vectors(path), path)
    return state.replace(params=params)
