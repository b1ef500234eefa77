"""Reading a user's file as bytes or text, and the limits on what it may hold."""

import json
import re
import stat
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import Any

from coachbox.configs.errors import ConfigError

MAX_VALUES = 100_000
MAX_DEPTH = 64

_NOT_TEXT = {
    b"PK\x03\x04": "is a zip, as workbooks and checkpoints are. Save a sheet as CSV (UTF-8)",
    b"\xd0\xcf\x11\xe0": "is an Excel workbook. Save the sheet as CSV (UTF-8)",
    b"PAR1\x15": "is a Parquet file. Convert it to JSON or CSV",
    b"\x1f\x8b": "is compressed. Unpack it first",
    b"%PDF-": "is a PDF. Save it as plain text",
    b"{\\rtf": "is rich text. Save it as plain text",
    b"version https://git-lfs": "is only a Git LFS pointer. Fetch it with `git lfs pull`",
}
"""By their first bytes, files that people mistake for text, each with what to do."""
_FENCED = re.compile(r"(\s*)```\w*(\n.*)\n```\s*", re.DOTALL)


def read_bytes(path: Path, source: str, max_bytes: int) -> bytes:
    """Read a plain file of at most `max_bytes`. Errors name it by `source`."""
    try:
        # Opening a pipe that nobody writes to would wait for ever.
        if not stat.S_ISREG((found := path.stat()).st_mode):
            kind = "a folder" if stat.S_ISDIR(found.st_mode) else "a pipe or a device"
            raise ConfigError(f"{source}: is {kind}. Name a plain file.")
        if found.st_size > max_bytes:
            raise ConfigError(f"{source}: is over the limit of {max_bytes:,} bytes.")
        return path.read_bytes()
    except OSError as error:
        raise ConfigError(f"{source}: can't be read: {error.strerror}.") from error


def as_text(
    data: bytes,
    source: str,
    encoding: str | None = None,
    *,
    errors: str = "strict",
    remedy: str = "Save it as UTF-8",
) -> str:
    """Decode UTF-8, UTF-16, UTF-32 or the given `encoding`, with `\\n` for every line end.

    A format that is ASCII apart from its comments may pass `errors="replace"`.
    """
    for start, problem in _NOT_TEXT.items():
        if data.startswith(start):
            raise ConfigError(f"{source}: {problem}.")
    encoding = encoding or json.detect_encoding(data)
    try:
        text = TextIOWrapper(BytesIO(data), encoding, errors).read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        name = encoding.removesuffix("-sig").upper()
        raise ConfigError(f"{source}, line {line}: is not {name}. {remedy}.") from None
    if (zero := text.find("\0")) >= 0:
        raise ConfigError(f"{source}, line {line_at(text, zero)}: has a zero byte. {remedy}.")
    # Files that were joined with `cat` have a byte-order mark at each seam.
    text = text.lstrip("\ufeff").replace("\n\ufeff", "\n")
    if (fenced := _FENCED.fullmatch(text)) and "\n```" not in fenced[2]:  # Copied from a chat.
        return fenced[1] + fenced[2]
    return text


def line_at(text: str, offset: int) -> int:
    """The number of the line that holds this character."""
    return text.count("\n", 0, offset) + 1


def too_deep(where: str) -> ConfigError:
    return ConfigError(f"{where}: is nested too deeply. The limit is {MAX_DEPTH} levels.")


def too_many_values(where: str) -> ConfigError:
    return ConfigError(f"{where}: holds more than {MAX_VALUES:,} values.")


def is_too_deep(value: Any) -> bool:
    """Whether lists and dicts are nested more than `MAX_DEPTH` deep, or contain themselves."""
    level = [value] if isinstance(value, dict | list | tuple) else []
    for _ in range(MAX_DEPTH):
        if not level:
            break
        # By identity, since one list may stand in many places.
        inner = {
            id(child): child
            for one in level
            for child in (one.values() if isinstance(one, dict) else one)
            if isinstance(child, (dict, list, tuple))
        }
        level = list(inner.values())
    return bool(level)
