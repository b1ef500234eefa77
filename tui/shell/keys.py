"""The keys in force on a screen, as help and the palette list them."""

from itertools import groupby
from typing import Any, NamedTuple

from textual.binding import Binding
from textual.screen import Screen

from coachbox.tui.widgets.key_bar import KeyBar


class Key(NamedTuple):
    """One thing that can be done now."""

    group: str
    keys: tuple[str, ...]
    """As they are shown."""
    meaning: str
    enabled: bool = True
    detail: str = ""
    press: str | None = None
    """The key by Textual's name, if a single one does it."""


def keys_in_force(screen: Screen[Any]) -> list[Key]:
    """From the narrowest to the widest. Textual's own scrolling and editing keys are left out."""
    app = screen.app
    active = [
        one
        for one in screen.active_bindings.values()
        if one.binding.description and not one.binding.system and _is_ours(one.node, one.binding)
    ]
    keys = []
    for (node, meaning), run in groupby(active, lambda one: (one.node, one.binding.description)):
        alike = list(run)
        first, group = alike[0], "Anywhere" if node is app else "Here"
        shown = tuple(dict.fromkeys(app.get_key_display(one.binding) for one in alike))
        single = len({one.binding.action for one in alike}) == 1
        press = first.binding.key if single else None
        keys.append(Key(group, shown, meaning, first.enabled, first.tooltip, press))
    if any(key.group == "Here" for key in keys):
        return keys
    # Play's screens read their keys themselves, and name them only in their bars.
    hints = [hint for bar in screen.query(KeyBar) for hint in bar.hints if hint[2] is not False]
    here = [Key("Here", (key,), label, bool(allowed)) for key, label, allowed in hints]
    return [key for key in here if key.keys != ("q",)] + keys


def _is_ours(node: object, binding: Binding) -> bool:
    return any(
        (declared.key, declared.action) == (binding.key, binding.action)
        for kind in type(node).__mro__
        if kind.__module__.startswith("coachbox.")
        for declared in Binding.make_bindings(vars(kind).get("BINDINGS", ()))
    )
