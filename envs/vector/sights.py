"""Batches of sights: building, changing and checking them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coachbox.envs.core.spec import Observations, Sight
from coachbox.envs.errors import EnvError


def leafwise(function: Callable[[Sequence[Any]], Any], trees: Sequence[Any]) -> Any:
    """Apply a function to each list of matching arrays, like `jax.tree.map` but without JAX."""
    first = trees[0]
    if first is None:
        return None
    if isinstance(first, Sight):
        return Sight(*(leafwise(function, parts) for parts in zip(*trees, strict=True)))
    if isinstance(first, dict):
        return {key: leafwise(function, [tree[key] for tree in trees]) for key in first}
    return function(trees)


def with_rows(sight: Sight, places: Any, rows: Sight) -> Sight:
    """A copy of a batch in which these places hold other rows."""

    def replaced(pair: Sequence[Any]) -> NDArray[Any]:
        batch: NDArray[Any] = pair[0].copy()
        batch[places] = pair[1]
        return batch

    changed: Sight = leafwise(replaced, [sight, rows])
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
