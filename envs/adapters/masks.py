"""Legal actions, from the places where environments report them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete, Space
from numpy.typing import NDArray

from coachbox.envs.adapters.failures import UnsupportedError
from coachbox.envs.adapters.observations import MASK_KEY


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
    """Booleans of [action]. Where nothing is legal, all is: a policy must draw something."""
    if mask is None:
        return np.ones(width, np.bool_)
    legal = np.array(mask, np.bool_).ravel()
    if len(legal) != width:
        raise UnsupportedError(f"gave a mask of {len(legal)} entries for {width} actions.")
    return legal if legal.any() else ~legal
