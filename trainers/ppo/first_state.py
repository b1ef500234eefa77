"""What a loop of the user's own starts from."""

import warnings
from typing import Any

from coachbox.configs import ConfigError, PPOConfig
from coachbox.envs import JaxEnv, VectorEnv
from coachbox.runlog.storage.directory import runs_folder
from coachbox.trainers.inputs import starting_checkpoint
from coachbox.trainers.ppo.checkpoints import load_weights
from coachbox.trainers.ppo.state import TrainState, random_state, with_embedding_file


def create_state(config: PPOConfig, env: JaxEnv[Any] | VectorEnv) -> TrainState:
    """The state at step 0: drawn from the seed, with what `checkpoint` or `embedding_file` give."""
    if config.init_from:
        raise ConfigError(
            "init_from: only a run imitates. Train one, and give its "
            "checkpoints/imitated.flax_model as checkpoint."
        )
    fresh = random_state(config, env)
    if config.checkpoint is None:
        return with_embedding_file(fresh)
    return load_weights(
        starting_checkpoint(config.checkpoint, runs_folder(None)), fresh, warnings.warn
    )
