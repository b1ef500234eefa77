"""The encoder for card games, whose observations are tables of cards and of options."""

from collections.abc import Mapping
from typing import Any

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from gymnasium.spaces import Box
from jax import Array

from coachbox.configs.errors import ConfigError
from coachbox.configs.schemas.agents import AgentConfig
from coachbox.envs.core.spec import EnvSpec, Observations, Sight, Tables
from coachbox.trainers.ppo.networks.inputs import CLIP, BatchStats, boxes_of, within_bounds
from coachbox.trainers.ppo.networks.modules import MLP

_SUM_SCALE = 0.25
"""Keeps the sum over a table's dozen or so used rows near the size of one."""
_EMBEDDING_SCALE = 0.1
_FIRST_AMOUNT = 50
"""A column that goes this high is taken for an amount of points."""
_LEAST_DEVIATION = 0.3
"""Added to each deviation, so that a rare flag does not drown the others."""


class CardEncoder(nn.Module):
    """Gives the whole observation one vector, and through `options` each option one.

    A row is its columns beside its card's embedding. Rows share their weights and are summed, so
    neither their order nor their number matters, and a network suits any `max_options`.
    """

    config: AgentConfig
    spec: EnvSpec

    def setup(self) -> None:
        config, tables = self.config, self._tables
        start = nn.initializers.normal(_EMBEDDING_SCALE)
        self.embedding = self.param("embedding", start, (tables.capacity, config.embedding_size))
        weights = nn.initializers.variance_scaling(4, "fan_in", "uniform")
        # With no bias, an unused row adds nothing.
        self.rows = {
            key: nn.Dense(
                config.option_size if key == tables.options else config.row_size,
                use_bias=False,
                kernel_init=weights,
            )
            for key in tables.rows
        }
        self.layers = MLP(config.shared_layers, config.activation)

    def __call__(self, observations: Observations) -> Array:
        tables, parts = self._tables, []
        for key, box in sorted(boxes_of(self.spec).items()):
            values = observations[key]
            if key in tables.piles:
                counts = values.astype(jnp.float32).reshape(-1, values.shape[-1])
                held = counts @ self.embedding[: values.shape[-1]]
                held /= jnp.sqrt(jnp.maximum(counts.sum(axis=-1, keepdims=True), 1))
                parts.append(held.reshape(len(values), -1))
            elif key not in tables.rows:
                parts.append(within_bounds(values, box, log_if_wide=False).reshape(len(values), -1))
            elif key != tables.options or self.is_initializing():
                rows = self._read(key, values, box)
                if key != tables.options:  # The options are read only to create their weights.
                    parts.append(rows.sum(axis=1) * _SUM_SCALE)
        return self.layers(jnp.concatenate(parts, axis=-1))

    def options(self, observations: Observations) -> Array:
        """Encode each option, as [batch, option, option_size]."""
        key = self._tables.options
        return self._read(key, observations[key], boxes_of(self.spec)[key])

    @property
    def _tables(self) -> Tables:
        assert self.spec.tables is not None
        return self.spec.tables

    def _read(self, key: str, table: Array, box: Box) -> Array:
        rows = table.reshape(-1, table.shape[-1])
        numbers = rows[:, 0].astype(jnp.int32)
        if key == self._tables.rows[0] and not self.config.card_numbers:
            numbers = jnp.zeros_like(numbers)
        cards = self.embedding.at[numbers].get(mode="clip") * (numbers > 0)[:, None]
        high = np.maximum(box.high[0, 1:], 1)
        tops = np.where(high >= _FIRST_AMOUNT, self.config.amount_scale, 1)
        columns = rows[:, 1:] * np.float32(tops / high)
        read = nn.relu(self.rows[key](jnp.concatenate([columns, cards], axis=-1)))
        return read.reshape(*table.shape[:2], -1)


def standardised_tables(sight: Sight, stats: BatchStats, spec: EnvSpec) -> Sight:
    """Standardise all but rows and piles, in the units that `CardEncoder` then divides by."""
    seen, boxes = dict(sight.observations), boxes_of(spec)
    for key, running in stats["observations"].items():
        deviation = jnp.sqrt(running.variance) + _LEAST_DEVIATION
        seen[key] = jnp.clip((seen[key] - running.mean) / deviation, -CLIP, CLIP) * boxes[key].high
    return sight._replace(observations=seen)


def with_card_vectors(
    params: Mapping[str, Any], tables: Tables, vectors: Mapping[int, Any], source: str
) -> dict[str, Any]:
    """Parameters whose embedding starts from these vectors, by passcode, and is learnt further.

    Vectors of any length are brought to the embedding's by their principal components, so a
    checkpoint needs the file no more. A card that has no vector keeps its random start.
    """
    numbers = [n for n, passcode in enumerate(tables.passcodes, 1) if passcode in vectors]
    given = np.array([vectors[tables.passcodes[number - 1]] for number in numbers], np.float64)
    if len(numbers) < 2 or not np.ptp(given, axis=0).any():
        raise ConfigError(
            f"embedding_file: {source} should have different vectors for at least two of this "
            f"environment's cards, by passcode, and has {len(numbers)} of those cards."
        )
    embedding = np.array(params["encoder"]["embedding"])
    directions, lengths, _ = np.linalg.svd(given - given.mean(axis=0), full_matrices=False)
    components = (directions * lengths)[:, : embedding.shape[1]]
    embedding[numbers, : components.shape[1]] = components * _EMBEDDING_SCALE / components.std()
    return {**params, "encoder": {**params["encoder"], "embedding": jnp.asarray(embedding)}}
