"""An action space as things that a person can press, set or type."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete

from coachbox.envs import EnvSpec
from coachbox.runlog.records.play import ActionOption

_ARROWS = ("up", "down", "left", "right")
_IDLE = ("stay", "wait", "noop", "none", "pass")
_DIGITS = "1234567890"
_NOTCHES = 9


def options_of(spec: EnvSpec) -> list[ActionOption]:
    """List each discrete action, or some values of a single number. Otherwise there are none."""
    space = spec.action_space
    if isinstance(space, Discrete):
        names = spec.action_names or [str(action) for action in range(space.n)]
        return _keyed(list(zip(names, range(space.n), strict=True)))
    if isinstance(space, MultiDiscrete) or np.prod(space.shape) > 1:
        return []
    if spec.briefing and "lowest" not in spec.briefing.actions:  # It has names of its own.
        return _keyed(list(spec.briefing.actions.items()))
    options = _keyed([(f"{value:+.3g}" if value else "0", value) for value in _notches(space)[0]])
    for index, key in [(0, "left"), (len(options) // 2, "space"), (-1, "right")]:
        options[index]["keys"] += (key,)
    return options


def dials_of(spec: EnvSpec) -> list[list[float]]:
    """For an action that has no options, the values that each of its numbers can be set to."""
    space = spec.action_space
    if isinstance(space, Discrete) or options_of(spec):
        return []
    if isinstance(space, MultiDiscrete):
        return [[float(value) for value in range(count)] for count in space.nvec]
    return _notches(space)


def typed_action(text: str, spec: EnvSpec) -> list[float]:
    """Parse a line as an action's name, or as its numbers. Raises `ValueError`."""
    space, typed = spec.action_space, text.strip().casefold()
    for option in options_of(spec):
        if option["label"].casefold() == typed:
            return option["action"]
    if isinstance(space, Discrete):
        raise ValueError(f"{text.strip()!r} is not an action")
    with suppress(ValueError):
        numbers = np.array(typed.replace(",", " ").split(), float).reshape(space.shape)
        valid = bool(np.isfinite(numbers).all())
        if valid and isinstance(space, MultiDiscrete):
            valid = not (numbers % 1).any() and space.contains(numbers.astype(int))
        if valid:
            return [float(number) for number in numbers.reshape(-1)]
    raise ValueError(f"{text.strip()!r} is not {action_form(spec)}")


def action_form(spec: EnvSpec) -> str:
    """What to type for an action that is not discrete."""
    space = spec.action_space
    if isinstance(space, MultiDiscrete):
        return f"{len(space.nvec)} whole numbers below {', '.join(map(str, space.nvec))}"
    assert isinstance(space, Box)
    count = "a number" if space.low.size == 1 else f"{space.low.size} numbers"
    return f"{count} from {space.low.min():.3g} to {space.high.max():.3g}"


def _keyed(actions: Sequence[tuple[str, float]]) -> list[ActionOption]:
    names = [name.lower() for name, _ in actions]
    keys: list[tuple[str, ...]] = [()] * len(names)
    if len(names) <= len(_DIGITS):
        # Where names are digits, any other numbering would mislead.
        digits = names if set(names) <= set(_DIGITS) else _DIGITS
        keys = [(digit, *_own_key(name)) for name, digit in zip(names, digits, strict=False)]
    return [
        {"label": name, "keys": own, "action": [value]}
        for (name, value), own in zip(actions, keys, strict=True)
    ]


def _own_key(name: str) -> tuple[str, ...]:
    if name in _IDLE:
        return ("space",)
    return (name,) if name in _ARROWS else ()


def _notches(space: Box) -> list[list[float]]:
    """Evenly spaced values of each number. One without bounds is taken to be of about unit size."""
    below, above = space.bounded_below, space.bounded_above
    low = np.where(below, space.low, np.where(above, space.high - 2, -1))
    high = np.where(above, space.high, low + 2)
    values = np.linspace(low.reshape(-1), high.reshape(-1), _NOTCHES, axis=1)
    if space.low.dtype.kind != "f":
        values = values.round()
    return [sorted(set(row)) for row in values.tolist()]
