"""What loading a config must know of `deck`, `deck1` and `deck2`, without reading any deck."""

import os
import re
import zlib
from pathlib import Path
from urllib.parse import unquote

from coachbox.configs.code import expanded
from coachbox.configs.schemas.envs.duel import BUILTIN_DECK_NAMES


def split_entries(given: object, folder: Path) -> list[object]:
    """List a setting's entries. A text is split at commas, unless it names a file in `folder`."""
    if isinstance(given, list | tuple):
        return list(given)
    if isinstance(given, str) and "," in given and not os.path.lexists(folder / expanded(given)):
        return [part.strip() for part in given.split(",") if part.strip()]
    return [given]


def anchored_decks(given: object, folder: Path) -> object:
    """Replace each entry that names a file or folder in `folder` with its absolute path."""

    def anchored(entry: object) -> object:
        is_path = isinstance(entry, str | Path) and entry not in ("", *BUILTIN_DECK_NAMES)
        if is_path and os.path.lexists(path := folder / str(entry)):
            return str(path.absolute())
        return entry

    entries = split_entries(given, folder)
    found = [anchored(entry) for entry in entries]
    if found == entries:
        return given
    return found if len(found) > 1 else found[0]


def without_links(message: str) -> str:
    """Shorten each `ydke://` link in a message to its deck's name and a checksum of its cards."""

    def shortened(link: re.Match[str]) -> str:
        cards, _, name = link[0].rpartition("!")
        return f"{unquote(name) or 'link'} (version {zlib.crc32(cards.encode()):08x})"

    return re.sub(r"ydke://(?:[\w+/=]*!){3}[\w%.~-]*", shortened, message)
