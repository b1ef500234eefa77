"""The terminal interface. It reads a run's files and leaves commands, and never trains."""

from typing import TYPE_CHECKING

from coachbox.tui.services import Services as Services

if TYPE_CHECKING:
    from coachbox.tui.app import CoachboxApp as CoachboxApp


def __getattr__(name: str) -> object:
    """Late, so that a headless command can share `services` and `costs` without Textual."""
    if name != "CoachboxApp":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from coachbox.tui.app import CoachboxApp

    return CoachboxApp
