"""Finding settings that have no effect because of a config's other settings."""

from collections.abc import Iterable, Sequence

from coachbox.configs.schemas.base import Settings

IdleCase = tuple[object, str, Sequence[str]]
"""A condition, the words that follow "has no effect", and the dotted keys that it disables."""


def idle_among(settings: Settings, cases: Iterable[IdleCase]) -> dict[str, str]:
    """Each disabled key that is not at its default, with the reason from its first case."""
    reasons: dict[str, str] = {}
    for holds, reason, keys in cases:
        for key in keys:
            if holds and _is_changed(settings, key):
                reasons.setdefault(key, reason)
    return reasons


def _is_changed(settings: Settings, key: str) -> bool:
    group, _, inner = key.partition(".")
    if inner:
        return _is_changed(getattr(settings, group), inner)
    return bool(getattr(settings, key) != type(settings).model_fields[key].default)
