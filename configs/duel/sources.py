"""From what a user gives as a deck (names, files, folders, links) to legal decks."""

import os
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from coachbox.configs.code import expanded
from coachbox.configs.duel import ydk
from coachbox.configs.duel.artworks import BY_ANY_PASSCODE
from coachbox.configs.duel.decks import BUILTIN_DECKS, Deck, card_problems, size_problems
from coachbox.configs.duel.ydk import DeckList, DeckListError
from coachbox.configs.errors import ConfigError
from coachbox.configs.suggestions import nearest

MAX_DECKS = 500
MAX_NAME = 60

_CHOICES = "a deck's name, a .ydk file, a folder of them or a ydke:// link"
_UNSUPPORTED = "`coachbox cards` lists the supported cards."


def read_decks(given: object, named: Mapping[str, Deck] = BUILTIN_DECKS) -> tuple[Deck, ...]:
    """The decks that `given` stands for, or a `ConfigError` with every problem of every one."""
    decks: list[Deck] = []
    problems: list[str] = []
    entries = split_entries(given, Path())
    if not entries:
        raise ConfigError(f"No deck is given. Give {_CHOICES}.")
    readers: list[tuple[str, Callable[[], DeckList]]] = []
    for entry in entries:
        try:
            readers += _readers(entry, named)
        except ConfigError as error:
            problems.append(str(error))
    if len(readers) > MAX_DECKS:
        raise ConfigError(f"{len(readers):,} decks are over the limit of {MAX_DECKS}.")
    for source, read in readers:
        try:
            decks.append(_checked(source, read))
        except ConfigError as error:
            problems.append(str(error))
    if problems:
        hint = [_UNSUPPORTED] if any("not a supported card" in one for one in problems) else []
        raise ConfigError("\n".join([*problems, *hint]))
    return tuple(decks)


def split_entries(given: object, folder: Path) -> list[object]:
    """A list's items, or a text's parts between commas, unless a file in `folder` is so named."""
    if isinstance(given, list | tuple):
        return list(given)
    if isinstance(given, str) and "," in given and not _exists(folder / expanded(given)):
        return [part.strip() for part in given.split(",") if part.strip()]
    return [given]


def anchored_decks(given: object, folder: Path) -> object:
    """The setting, with the decks that lie in `folder` given so that they are found from any."""

    def anchored(entry: object) -> object:
        is_path = isinstance(entry, Path) or (isinstance(entry, str) and entry not in BUILTIN_DECKS)
        if is_path and entry and _exists(path := folder / str(entry)):
            return str(path.absolute())
        return entry

    entries = split_entries(given, folder)
    found = [anchored(entry) for entry in entries]
    return given if found == entries else found if len(found) > 1 else found[0]


def _readers(
    entry: object, named: Mapping[str, Deck]
) -> Iterator[tuple[str, Callable[[], DeckList]]]:
    """For each deck of one entry, what errors call it and how to read it."""
    if type(entry) is int:  # YAML reads the folder `2024` as a number.
        entry = str(entry)
    if isinstance(entry, str):
        entry = named.get(entry, entry)
    if isinstance(entry, Deck):
        yield entry.name, partial(DeckList, tuple(entry.passcodes), name=entry.name)
    elif isinstance(entry, str) and ydk.is_link(entry):
        source = entry if len(entry) <= 30 else f"{entry[:17]}...{entry[-10:]}"
        yield source, partial(ydk.parse_ydke, entry, source)
    elif isinstance(entry, str | Path) and str(entry).strip():
        for file in _files(expanded(entry), named):
            yield str(file), partial(ydk.read_ydk, file)
    else:
        raise ConfigError(f"{entry!r:.40} should be {_CHOICES}.")


def _files(path: Path, named: Mapping[str, Deck]) -> list[Path]:
    if not _exists(path):
        neighbours = ydk.ydk_files(path.parent) if _exists(path.parent) else []
        match = nearest(path, [*named, *map(str, neighbours)])
        hint = f"Did you mean {match}?" if match else f"Give {_CHOICES}."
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


def _checked(source: str, read: Callable[[], DeckList]) -> Deck:
    try:
        listed = read()
    except DeckListError as error:
        # Its size is unknown until those lines are mended.
        found = [str(error), *(f"{source}: {one}" for one in card_problems(error.legible))]
        raise ConfigError("\n".join(found)) from None
    if problems := [*size_problems(listed), *card_problems(listed)]:
        raise ConfigError("\n".join(f"{source}: {one}" for one in problems))
    name = "".join(filter(str.isprintable, listed.name))[:MAX_NAME].strip() or "unnamed"
    return Deck(name, tuple(BY_ANY_PASSCODE[code].passcode for code in listed.main))


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 - `Path` raises for a name that is too long.
