"""The line at the top of every screen: the runs at work, and what they have spent."""

from textual.widget import Widget


class RunStrip(Widget):
    DEFAULT_CSS = "RunStrip { height: 1; display: none; }"
