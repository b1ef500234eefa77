"""The dark and the light theme, and which the user wants."""

import os
from contextlib import suppress
from pathlib import Path

from textual.theme import Theme

# Every colour is one of xterm's 256, which is what tmux and many SSH clients are left with.
DARK = Theme(
    name="coachbox",
    primary="#5fafff",
    secondary="#5f87af",
    accent="#ffaf5f",
    success="#87d787",
    warning="#ffd75f",
    error="#ff5f5f",
    foreground="#dadada",
    background="#121212",
    surface="#1c1c1c",
    panel="#262626",
    variables={"border-blurred": "#444444", "text-muted": "#949494"},
)
LIGHT = Theme(
    name="coachbox-light",
    dark=False,
    primary="#005fd7",
    secondary="#5f87af",
    accent="#af5f00",
    success="#008700",
    warning="#875f00",
    error="#d70000",
    foreground="#262626",
    background="#ffffff",
    surface="#eeeeee",
    panel="#dadada",
    variables={"border-blurred": "#bcbcbc", "text-muted": "#6c6c6c"},
)
_BY_WORD = {"dark": DARK, "light": LIGHT}


def wanted_theme() -> Theme:
    """Choose by `COACHBOX_THEME`, the user's last choice, or the terminal's background."""
    word = os.environ.get("COACHBOX_THEME", "")
    with suppress(OSError, ValueError, RuntimeError):
        word = word or _choice_file().read_text()
    is_white = os.environ.get("COLORFGBG", "").endswith((";7", ";15"))
    return _BY_WORD.get(word.strip().lower(), LIGHT if is_white else DARK)


def remember_theme(theme: Theme) -> None:
    """Save the choice for the next time, if the user's home can be written to."""
    with suppress(OSError, RuntimeError):
        _choice_file().parent.mkdir(parents=True, exist_ok=True)
        _choice_file().write_text("dark\n" if theme.dark else "light\n")


def _choice_file() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "coachbox", "theme")
