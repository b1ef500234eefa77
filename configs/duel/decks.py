"""An alias of `coachbox.envs.Deck`, which users' configs import from here."""

from pkgutil import resolve_name

Deck = resolve_name("coachbox.envs:Deck")
