"""What one agent observes, as lines for a person."""

import textwrap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coachbox.envs import EnvSpec
from coachbox.envs.core.spec import Observations
from coachbox.runlog.reading.formatting import short_number

_WIDTH = 48
_MOST_NUMBERS = 128
_LONGEST_SIDE = 24
_MOST_PLANES = 9


def observation_lines(observations: Observations, spec: EnvSpec, agent: int = 0) -> list[str]:
    """Named fields in a column, vectors wrapped, and small planes as a map."""
    if isinstance(observations, dict):
        return [
            line
            for name, part in observations.items()
            for line in [f"{name}:", *_lines(part[agent])]
        ]
    own = np.asarray(observations[agent])
    if not spec.fields:
        return _lines(own)
    width = max(len(field.name) for field in spec.fields)
    return [
        f"{field.name:<{width}}  {short_number(float(value)):>9}"
        for field, value in zip(spec.fields, own, strict=True)
    ]


def _lines(array: NDArray[Any]) -> list[str]:
    small = array.ndim > 1 and max(array.shape[:2]) <= _LONGEST_SIDE
    if small and array.ndim == 3 and array.shape[2] <= _MOST_PLANES:
        # Each place shows the number of its strongest plane, from 1.
        planes = np.where(array.any(axis=2), array.argmax(axis=2) + 1, 0)
        return [" ".join(str(plane or ".") for plane in row) for row in planes]
    if array.size > _MOST_NUMBERS:
        shape, low, high = "x".join(map(str, array.shape)), array.min(), array.max()
        return [f"{shape} numbers from {short_number(float(low))} to {short_number(float(high))}"]
    rows = array if small and array.ndim == 2 else array.reshape(1, -1)
    texts = ("  ".join(short_number(float(value)) for value in row) for row in rows)
    return [line for text in texts for line in textwrap.wrap(text, _WIDTH, break_on_hyphens=False)]
