"""The dark and the light theme."""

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
