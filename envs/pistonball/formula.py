"""The formula agent of LangMARL's Pistonball experiments, a baseline that needs no training."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from coachbox.envs.core.spec import EnvSpec

_NOTICE = 60
"""Pixels within which a piston heeds the ball."""


def formula_actions(
    observations: NDArray[Any],  # [..., piston, field]
    spec: EnvSpec,
    k: float,
    tau: float,
) -> NDArray[Any]:
    """Rise behind the ball, sink before it, and keep level with the neighbours.

    A piston's urge is `k` times its distance to the right of a near ball, less its height above
    the mean of its neighbours. It moves when the urge passes `tau` either way.
    """
    seen = {field.name: observations[..., index] for index, field in enumerate(spec.fields)}
    near = np.abs(seen["ball_dx"]) <= _NOTICE
    # At a wall the missing neighbour is reported at the piston's own height, and so adds nothing.
    neighbours = np.where((seen["index"] == 0) | (seen["index"] == spec.num_agents - 1), 1, 2)
    above = (2 * seen["height"] - seen["left_height"] - seen["right_height"]) / neighbours
    urge = np.where(near, -k * seen["ball_dx"], 0) - above
    moves = np.where(np.abs(urge) > tau, np.sign(urge), 0)
    if isinstance(spec.action_space, Discrete):
        return moves.astype(np.int64) + 1
    return moves[..., None].astype(np.float32)
