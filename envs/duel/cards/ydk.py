"""The two forms in which deck editors pass a deck around: `.ydk` files and `ydke://` links.

Nothing here knows which cards exist, or what makes a deck legal.
"""

import base64
import re
import struct
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote, unquote

from coachbox.configs.errors import ConfigError
from coachbox.configs.loading.reading import as_text, read_bytes

SCHEME = "ydke://"
MAX_BYTES = 64_000

_EXPORT = "Export the deck as .ydk"
_PARTS = ("main", "extra", "side")
_REMARK = r"\s*(?:(?:#|--|//|;).*)?"
# Editors also write cards' names as comments, and `# Side Effects?` is one of those.
_HEADING = re.compile(rf"[#!]\s*(main|extra|side)(?:\s*deck)?:?\s*(?:\(\d+[^)]*\))?{_REMARK}", re.I)
_PASSCODE = re.compile(rf"0*([0-9]{{1,10}}){_REMARK}")
_COMMENT = re.compile(rf"!.*|{_REMARK}")


@dataclass(frozen=True)
class DeckList:
    """Passcodes, one for each copy, in the order in which they are written."""

    main: tuple[int, ...] = ()
    extra: tuple[int, ...] = ()
    side: tuple[int, ...] = ()
    name: str = ""
    """Only a link can carry one."""


class DeckListError(ConfigError):
    """A deck that can be read only in part, with a line for each problem. `legible` is the rest."""

    def __init__(self, problems: list[str], legible: DeckList) -> None:
        super().__init__("\n".join(problems))
        self.legible = legible


def is_link(text: str) -> bool:
    """Whether this is meant as a `ydke://` link."""
    return text.lstrip().lower().startswith(SCHEME)


def ydk_files(folder: Path) -> list[Path]:
    """A folder's `.ydk` files, without hidden ones such as the `._NAME.ydk` that macOS leaves."""
    return sorted(folder.glob("[!.]*.[yY][dD][kK]"))


def read_ydk(path: Path) -> DeckList:
    """The deck in a file, named for the file unless it holds a link with a name."""
    listed = parse_ydk(read_bytes(path, str(path), MAX_BYTES), str(path))
    return replace(listed, name=listed.name or path.stem)


def parse_ydk(content: str | bytes, source: str = "the deck") -> DeckList:
    """The deck in a `.ydk` file, or in a file that holds a link. Errors name `source`."""
    if isinstance(content, bytes):
        # Only comments go beyond ASCII, so a file in a local code page loses nothing.
        content = as_text(content, source, errors="replace", remedy=_EXPORT)
    content = content.replace("\N{BYTE ORDER MARK}", "")
    if is_link(content):
        return parse_ydke(content, source)
    parts: dict[str, list[int]] = {part: [] for part in _PARTS}
    part, problems = "main", []
    for number, written in enumerate(re.split(r"\r\n?|\n", content), 1):
        line = " ".join(written.split())
        if heading := _HEADING.fullmatch(line):
            part = heading[1].casefold()
        elif (card := _PASSCODE.fullmatch(line)) and int(card[1]) < 2**32:
            parts[part].append(int(card[1]))
        elif not _COMMENT.fullmatch(line):
            shown = line if len(line) <= 40 else line[:37] + "..."
            problems.append(f"{source}, line {number}: should be one passcode, not {shown!r}.")
    listed = DeckList(tuple(parts["main"]), tuple(parts["extra"]), tuple(parts["side"]))
    if problems and listed == DeckList():
        problems[1:] = [f"{source}: has no passcodes at all. {_EXPORT}."]
    if problems:
        raise DeckListError(problems, listed)
    return listed


def parse_ydke(link: str, source: str = "the link") -> DeckList:
    """The deck in `ydke://MAIN!EXTRA!SIDE!NAME`, where the name is optional."""
    if len(link) > MAX_BYTES:
        raise ConfigError(f"{source}: is over the limit of {MAX_BYTES:,} characters.")
    pieces = unquote(link.strip()[len(SCHEME) :]).split("!", 3)
    if not is_link(link) or len(pieces) < 3:
        form = f"{SCHEME}MAIN!EXTRA!SIDE!"
        raise ConfigError(f"{source}: should be {form}. Copy all of it, in single quotes.")
    parts, problems = [], []
    for part, piece in zip(_PARTS, pieces, strict=False):
        try:
            parts.append(_unpacked(piece))
        except (ValueError, struct.error):
            parts.append(())
            problems.append(f"{source}: its {part.title()} Deck is damaged. Copy the link again.")
    main, extra, side = parts
    listed = DeckList(main, extra, side, "".join(pieces[3:]))
    if problems:
        raise DeckListError(problems, listed)
    return listed


def write_ydk(deck: DeckList) -> str:
    """The text of a `.ydk` file."""
    lines = ["#main", *deck.main, "#extra", *deck.extra, "!side", *deck.side]
    return "".join(f"{line}\n" for line in lines)


def write_ydke(deck: DeckList) -> str:
    """A link, with the name after the last `!`. It has no comma or space in it."""
    parts = (struct.pack(f"<{len(part)}I", *part) for part in (deck.main, deck.extra, deck.side))
    packed = "".join(f"{base64.b64encode(part).decode()}!" for part in parts)
    return SCHEME + packed + quote(deck.name, safe="", errors="replace")


def _unpacked(piece: str) -> tuple[int, ...]:
    # Mail wraps a long link, and web pages use the URL-safe alphabet or drop the padding.
    digits = "".join(piece.split()).rstrip("=")
    data = base64.b64decode(digits + "=" * (-len(digits) % 4), altchars="-_", validate=True)
    return tuple(passcode for (passcode,) in struct.iter_unpack("<I", data))
