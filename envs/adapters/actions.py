"""Converting any action space to a `Discrete`, `MultiDiscrete` or `Box`, and reading masks."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete, Space
from numpy.typing import NDArray

from coachbox.envs.adapters.failures import UnsupportedError
from coachbox.envs.adapters.observations import MASK_KEY, leaves


class ActionMap:
    """Converts one agent's action to what a library expects."""

    space: Box | Discrete | MultiDiscrete

    def __init__(self, space: spaces.Space[Any]) -> None:
        self._original = space
        parts: list[Any] = [leaf for _, leaf in leaves(space)]
        self._ends = np.cumsum([int(np.prod(part.shape or ())) for part in parts])[:-1]
        self._start = int(space.start) if isinstance(space, Discrete) else None
        if isinstance(space, Discrete):
            self.space = Discrete(int(space.n))
        elif parts and all(map(_is_continuous, parts)):
            low = np.concatenate([part.low.ravel() for part in parts], dtype=np.float32)
            high = np.concatenate([part.high.ravel() for part in parts], dtype=np.float32)
            self.space = Box(low, high)
        elif parts and all(_choices(part) is not None for part in parts):
            self.space = MultiDiscrete(np.concatenate([np.ravel(_choices(p)) for p in parts]))
        else:
            kinds = " and ".join(dict.fromkeys(type(part).__name__ for part in parts))
            raise UnsupportedError(
                f"takes actions of {kinds or 'no'} spaces. They must be all discrete or all "
                "continuous: convert them with a wrapper, in a factory of your own."
            )

    def originals(self, actions: NDArray[Any]) -> list[Any]:
        """Convert a batch of actions, as `original` does one."""
        if self._start is not None:
            return list((actions.ravel() + self._start).astype(self._original.dtype))
        return [self.original(action) for action in actions]

    def original(self, action: Any) -> Any:
        """The library's form of an action. Numbers are clipped to their bounds."""
        if self._start is not None:
            return int(action) + self._start
        row = np.ravel(action)
        return _rebuilt(
            self._original, iter(np.split(row, self._ends) if len(self._ends) else [row])
        )


def _is_continuous(space: spaces.Space[Any]) -> bool:
    return isinstance(space, Box) and np.issubdtype(space.dtype, np.floating)


def _choices(space: spaces.Space[Any]) -> Any:
    """How many values each entry can take, or None if they can't be counted."""
    if isinstance(space, Discrete):
        return space.n
    if isinstance(space, MultiDiscrete):
        return space.nvec
    if isinstance(space, MultiBinary):
        return np.full(space.shape, 2)
    if isinstance(space, Box) and not _is_continuous(space) and space.is_bounded():
        return space.high.astype(np.int64) - space.low + 1
    return None


def _rebuilt(space: Any, pieces: Iterator[NDArray[Any]]) -> Any:
    if isinstance(space, spaces.Dict):
        return {key: _rebuilt(inner, pieces) for key, inner in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_rebuilt(inner, pieces) for inner in space)
    piece = next(pieces).reshape(space.shape)
    if isinstance(space, Discrete):
        return int(piece) + int(space.start)
    if isinstance(space, MultiDiscrete):
        piece = piece + space.start
    elif isinstance(space, Box) and space.dtype.kind == "f":
        piece = np.minimum(np.maximum(piece, space.low), space.high)
    elif isinstance(space, Box):
        piece = piece + space.low
    return np.array(piece, space.dtype)


def reported_mask(observation: Any, info: Any) -> Any:
    """The mask in an observation, or else in an info, or else None."""
    for holder in (observation, info):
        if isinstance(holder, Mapping) and MASK_KEY in holder:
            return holder[MASK_KEY]
    return None


def mask_width(space: Space[Any]) -> int:
    """The length of a mask of this action space."""
    if not isinstance(space, Discrete):
        raise UnsupportedError(
            f"masks {type(space).__name__} actions, but only Discrete ones can be masked. "
            "Number the combinations with a wrapper, in a factory of your own."
        )
    return int(space.n)


def usable_mask(mask: Any, width: int) -> NDArray[np.bool_]:
    """A mask as booleans of [action]. If none is legal, all are, since a policy must pick one."""
    if mask is None:
        return np.ones(width, np.bool_)
    legal = np.array(mask, np.bool_).ravel()
    if len(legal) != width:
        raise UnsupportedError(f"gave a mask of {len(legal)} entries for {width} actions.")
    return legal if legal.any() else ~legal
