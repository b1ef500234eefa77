"""Finding settings that have no effect because of a config's other settings."""

from collections.abc import Iterable, Sequence

from coachbox.configs.schemas.base import Settings

IdleCase = tuple[object, str, Sequence[str]]
"""A condition, the words that follow "has no effect", and the dotted keys that it disables."""


def idle_among(settings: Settings, cases: Iterable[IdleCase]) -> dict[str, str]:
    """Each disabled key that is not at its default, with the reason from its first case."""
    reasons: dict[str, str] = {}
    for holds, reason, keys in cases:
        for key in settings.given(keys if holds else ()):
            reasons.setdefault(key, reason)
    return reasons
