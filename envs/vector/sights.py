"""Batches of sights: building, changing and checking them."""

from collections.abc import Callable, Sequence
from operator import setitem
from typing import Any

import numpy as np

from coachbox.envs.core.spec import Observations, Sight
from coachbox.envs.core.vector_env import VectorStep
from coachbox.envs.errors import EnvError


def leafwise(function: Callable[[Sequence[Any]], Any], trees: Sequence[Any]) -> Any:
    """Apply a function to each list of matching arrays, like `jax.tree.map` but without JAX."""
    first = trees[0]
    if first is None:
        return None
    if isinstance(first, (Sight, VectorStep)):
        return type(first)(*(leafwise(function, parts) for parts in zip(*trees, strict=True)))
    if isinstance(first, dict):
        return {key: leafwise(function, [tree[key] for tree in trees]) for key in first}
    return function(trees)


def take_rows(batch: Any, places: int | list[int]) -> Any:
    """A copy of one row, or of a list of rows, of each array."""
    return leafwise(lambda arrays: np.take(arrays[0], places, axis=0), [batch])


def set_rows(batch: Any, places: Any, rows: Any) -> None:
    """Overwrite these places of each array."""
    leafwise(lambda pair: setitem(pair[0], places, pair[1]), [batch, rows])


def with_rows(sight: Sight, places: Any, rows: Sight) -> Sight:
    """A copy of a batch in which these places hold other rows."""
    changed: Sight = leafwise(lambda arrays: arrays[0].copy(), [sight])
    set_rows(changed, places, rows)
    return changed


def require_finite(env_id: str, what: str, values: Observations) -> None:
    """Raise at a NaN or an infinity, which would otherwise surface much later, in the loss."""
    if isinstance(values, dict):
        for key, inner in values.items():
            require_finite(env_id, f"{what} ({key})", inner)
    elif values.dtype.kind == "f" and not np.isfinite(values).all():
        raise EnvError(
            f"{env_id} gave {what} of {values[~np.isfinite(values)][0]}. It must be finite."
        )
