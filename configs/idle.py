"""Settings that a config gives, and that its other settings leave nothing to do."""

from collections.abc import Iterable, Sequence

from coachbox.configs.schemas.base import Settings

IdleCase = tuple[object, str, Sequence[str]]
"""Whether it holds, the words that follow "has no effect", and the dotted keys that then idle."""


def idle_among(settings: Settings, cases: Iterable[IdleCase]) -> dict[str, str]:
    """Each key that idles and is not at its default, with the reason of its first case."""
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
