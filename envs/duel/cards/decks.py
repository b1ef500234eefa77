"""The duel's decks: reading them from names, files, folders and links, and checking them."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from pathlib import Path

from coachbox.configs.code import expanded
from coachbox.configs.errors import ConfigError
from coachbox.configs.loading.decks import split_entries
from coachbox.configs.schemas.envs.duel import BUILTIN_DECK_NAMES
from coachbox.configs.suggestions import did_you_mean
from coachbox.envs.duel.cards import ydk
from coachbox.envs.duel.cards.pool import BY_ANY_PASSCODE, likely_original
from coachbox.envs.duel.cards.ydk import DeckList, DeckListError
from coachbox.runlog.reading.formatting import counted

MIN_CARDS, MAX_CARDS = 40, 60
MAX_COPIES = 3
MAX_DECKS = 500
MAX_NAME = 60

_CHOICES = "a deck's name, a .ydk file, a folder of them or a ydke:// link"
_FULL_GAME = (
    "`coachbox cards` lists the supported cards. Any others need env_id: YGOPro-v1 and its engine, "
    "which you build from https://github.com/sbl1996/ygo-agent."
)


class BeyondThePoolError(ConfigError):
    """A deck needs cards or rules that `duel` lacks."""


@dataclass(frozen=True)
class Deck:
    """A Main Deck. Those that `read_decks` returns are legal, and use the pool's own passcodes."""

    name: str
    passcodes: tuple[int, ...]
    """One for each copy. Without shuffling, the first is drawn first."""

    @property
    def link(self) -> str:
        """The whole deck, with its name, as `ydke://…`."""
        return ydk.write_ydke(DeckList(self.passcodes, name=self.name))


BUILTIN_DECKS = {
    name: Deck(name, ydk.parse_ydk((files(__package__) / f"{name}.ydk").read_bytes()).main)
    for name in BUILTIN_DECK_NAMES
}


def read_decks(given: object, named: Mapping[str, Deck] = BUILTIN_DECKS) -> tuple[Deck, ...]:
    """Read the value of a deck setting. A `ConfigError` lists every problem of every deck."""
    entries = split_entries(given, Path())
    if not entries:
        raise ConfigError(f"No deck is given. Give {_CHOICES}.")
    sources: list[Deck | str | Path] = []
    problems, decks = [], []
    for entry in entries:
        try:
            sources += _sources(entry, named)
        except ConfigError as error:
            problems.append(str(error))
    if len(sources) > MAX_DECKS:
        raise ConfigError(f"{len(sources):,} decks are over the limit of {MAX_DECKS}.")
    for source in sources:
        try:
            decks.append(_read_legal(source))
        except ConfigError as error:
            problems.append(str(error))
    if any("not a supported card" in one or "in its Extra Deck" in one for one in problems):
        raise BeyondThePoolError("\n".join([*problems, _FULL_GAME]))
    if problems:
        raise ConfigError("\n".join(problems))
    return tuple(decks)


def to_stored(given: object, nameable: tuple[str, ...]) -> tuple[str, ...]:
    """Turn a deck setting into built-in names and links. It may name the decks in `nameable`."""
    named = BUILTIN_DECKS | {deck.name: deck for deck in from_stored(nameable)}
    return tuple(
        deck.name if deck == BUILTIN_DECKS.get(deck.name) == named[deck.name] else deck.link
        for deck in read_decks(given, named)
    )


@lru_cache(maxsize=64)
def from_stored(stored: tuple[str, ...]) -> tuple[Deck, ...]:
    """Read the decks that `to_stored` wrote. Cached, since every duel starts by asking."""
    return read_decks(stored) if stored else ()


def _sources(entry: object, named: Mapping[str, Deck]) -> Iterator[Deck | str | Path]:
    """Expand one entry of a setting into decks, links and files."""
    if type(entry) is int:  # YAML reads the folder `2024` as a number.
        entry = str(entry)
    if isinstance(entry, str):
        entry = named.get(entry, entry)
    if isinstance(entry, Deck) or (isinstance(entry, str) and ydk.is_link(entry)):
        yield entry
    elif isinstance(entry, str | Path) and str(entry).strip():
        yield from _files(expanded(entry), named)
    else:
        raise ConfigError(f"{entry!r:.40} should be {_CHOICES}.")


def _files(path: Path, named: Mapping[str, Deck]) -> list[Path]:
    if not os.path.exists(path):  # noqa: PTH110 - `Path` raises for a name that is too long.
        neighbours = ydk.ydk_files(path.parent) if os.access(path.parent, os.R_OK) else []
        hint = did_you_mean(path, [*named, *map(str, neighbours)], f"Give {_CHOICES}.")
        raise ConfigError(
            f"{path!s:.200}: is not {', '.join(BUILTIN_DECKS)}, a file or a folder. {hint}"
        )
    if not path.is_dir():
        return [path]
    if not os.access(path, os.R_OK | os.X_OK):
        raise ConfigError(f"{path}: can't be read: Permission denied.")
    if found := ydk.ydk_files(path):
        return found
    raise ConfigError(f"{path}: has no .ydk file. Folders inside it are not searched.")


def _read_legal(source: Deck | str | Path) -> Deck:
    try:
        if isinstance(source, Deck):
            where, listed = source.name, DeckList(tuple(source.passcodes), name=source.name)
        elif isinstance(source, str):
            where = source if len(source) <= 30 else f"{source[:17]}...{source[-10:]}"
            listed = ydk.parse_ydke(source, where)
        else:
            where = str(source)
            listed = ydk.read_ydk(source)
    except DeckListError as error:
        # Its size is unknown until the unreadable lines are fixed, so only the cards are checked.
        problems = [f"{where}: {one}" for one in _card_problems(error.legible)]
        raise ConfigError("\n".join([str(error), *problems])) from None
    if problems := [*_size_problems(listed), *_card_problems(listed)]:
        raise ConfigError("\n".join(f"{where}: {one}" for one in problems))
    name = "".join(filter(str.isprintable, listed.name))[:MAX_NAME].strip() or "unnamed"
    return Deck(name, tuple(BY_ANY_PASSCODE[code].passcode for code in listed.main))


def _size_problems(listed: DeckList) -> Iterator[str]:
    """Check the number of cards. The Side Deck plays no part in a single duel."""
    main, extra = counted(len(listed.main), "card"), counted(len(listed.extra), "card")
    if not MIN_CARDS <= len(listed.main) <= MAX_CARDS:
        yield f"has {main} in its Main Deck, which needs {MIN_CARDS} to {MAX_CARDS}."
    if listed.extra:
        # Xyz and Link Monsters need no other card, so ignoring them would change the deck.
        yield f"has {extra} in its Extra Deck, which duels here lack. Empty it."


def _card_problems(listed: DeckList) -> Iterator[str]:
    """Report each card of the Main Deck that is unsupported, or has too many copies."""
    for card, copies in Counter(BY_ANY_PASSCODE.get(code, code) for code in listed.main).items():
        if not isinstance(card, int):
            if copies > MAX_COPIES:
                yield f"has {copies} copies of {card.name}, and {MAX_COPIES} is the most."
        elif near := likely_original(card):
            yield f"{card} is not a supported card. If it is {near.name}, write {near.passcode}."
        else:
            yield f"{card} is not a supported card."
