"""Reading `embedding_file`: a vector for each card, such as a language model makes of its text."""

import csv
import re
import shlex
import zipfile
import zlib
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

from coachbox.configs.code import expanded
from coachbox.configs.errors import ConfigError
from coachbox.configs.loading.files import read_json
from coachbox.configs.loading.reading import as_text, read_bytes
from coachbox.envs.duel.cards.pool import BY_ANY_PASSCODE

MAX_BYTES = 256_000_000
MAX_NUMBERS = 20_000_000
MAX_WIDTH = 8192

_LARGEST_FLOAT32 = 3.4e38
_PASSCODE_COLUMNS = ("passcode", "password", "code", "id")
_LABEL_COLUMNS = {
    *_PASSCODE_COLUMNS,
    *("name", "text", "desc", "description", "notes", "remarks", "comment", "index", "unnamed: 0"),
}
_CONVERSION = (
    "import numpy, pickle, sys; d = pickle.load(open(sys.argv[1], 'rb')); "
    "numpy.savez(sys.argv[2], passcodes=list(d), vectors=list(d.values()))"
)

_Row = tuple[str, object, Any]
"""A row's place for errors, its passcode and its vector, all unchecked."""


def read_card_vectors(path: str | Path) -> dict[int, list[float]]:
    """Each passcode's vector, from `.npz`, `.json`, `.csv` or `.tsv`.

    They are finite and equally long. A card of the pool that the file has only as another artwork
    gets that vector under its own passcode too. Cards outside the pool are kept.
    """
    path = expanded(path)
    vectors: dict[int, list[float]] = {}
    width = 0
    for where, key, values in _rows(path):
        passcode = _passcode(key, where)
        vector = _vector(values, f"{where}: the vector of {passcode}")
        width = width or len(vector)
        if len(vector) != width:
            raise ConfigError(
                f"{where}: the vector of {passcode} has length {len(vector)}, "
                f"and those before it have {width}."
            )
        if vectors.setdefault(passcode, vector) != vector:
            raise ConfigError(f"{where}: {passcode} has two different vectors. Keep one of them.")
        if len(vectors) * width > MAX_NUMBERS:
            raise _too_many_numbers(path)
    if not vectors:
        raise ConfigError(f"{path}: has no vectors. Give a passcode and its numbers for each card.")
    for passcode in sorted(vectors.keys() & BY_ANY_PASSCODE.keys()):
        vectors.setdefault(BY_ANY_PASSCODE[passcode].passcode, vectors[passcode])
    return vectors


def _rows(path: Path) -> Iterator[_Row]:
    match path.suffix.lower():
        case ".npz":
            return _npz_rows(path)
        case ".json":
            return _json_rows(path)
        case ".csv" | ".tsv":
            return _table_rows(path)
        case ".pkl" | ".pickle":
            both = shlex.join([str(path), str(path.with_suffix(".npz"))])
            raise ConfigError(
                f"{path}: is a pickle, which can run any code as it is read. If you trust it, "
                f'convert it:\npython -c "{_CONVERSION}" {both}'
            )
    raise ConfigError(f"{path}: should be a .npz, .json, .csv or .tsv file of card vectors.")


def _npz_rows(path: Path) -> Iterator[_Row]:
    arrays = _arrays(path)
    if sum(array.size for array in arrays.values()) > 2 * MAX_NUMBERS:
        raise _too_many_numbers(path)
    if arrays.keys() & {"passcodes", "vectors"}:
        shapes: list[Any] = [
            getattr(arrays.get(key), "shape", ()) for key in ("passcodes", "vectors")
        ]
        if list(map(len, shapes)) != [1, 2] or shapes[0][0] != shapes[1][0]:
            found = ", ".join(f"{key} {array.shape}" for key, array in arrays.items())
            raise ConfigError(
                f"{path}: should hold passcodes (N,) and vectors (N, width), not {found:.100}."
            )
        pairs = zip(arrays["passcodes"].tolist(), arrays["vectors"], strict=True)
    else:
        pairs = zip(arrays.keys(), arrays.values(), strict=True)
    return ((str(path), key, array.tolist()) for key, array in pairs)


def _arrays(path: Path) -> dict[str, Any]:
    from numpy.lib.format import read_array

    data = read_bytes(path, str(path), MAX_BYTES)
    try:
        with zipfile.ZipFile(BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) <= MAX_BYTES:
                return {
                    name.removesuffix(".npy"): read_array(archive.open(name), allow_pickle=False)
                    for name in archive.namelist()
                }
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, MemoryError, RuntimeError):
        raise ConfigError(
            f"{path}: is damaged, or holds more than arrays of numbers. Write it with "
            "numpy.savez(FILE, passcodes=..., vectors=...), with vectors of one length."
        ) from None
    raise ConfigError(f"{path}: unpacks to over the limit of {MAX_BYTES:,} bytes.")


def _json_rows(path: Path) -> Iterator[_Row]:
    content = read_json(path, str(path), MAX_BYTES)
    if not isinstance(content, dict | None):
        raise ConfigError(f'{path}: should look like {{"89631139": [0.1, 0.2], ...}}.')
    return ((str(path), key, values) for key, values in (content or {}).items())


def _table_rows(path: Path) -> Iterator[_Row]:
    data = read_bytes(path, str(path), MAX_BYTES)
    # Only labels go beyond ASCII, so a file in a local code page loses nothing.
    lines = as_text(data, str(path), errors="replace").split("\n")
    last = next((line for line in reversed(lines) if re.search(r"\d", line)), "")
    delimiter = next((mark for mark in "\t;" if mark in last), ",")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    heading: list[str] = []
    begun = False
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if not cells or cells[0].startswith("#"):
                continue
            if not begun and _is_heading(cells):
                heading = [cell.lower() for cell in cells]
                continue
            begun = True
            key, numbers = _key_and_numbers(cells, heading)
            numbers = [one.replace("\N{MINUS SIGN}", "-") for one in numbers]
            # Where commas don't part the cells, a spreadsheet may use them as decimal points.
            numbers = numbers if delimiter == "," else [one.replace(",", ".") for one in numbers]
            yield f"{path}, line {reader.line_num}", key, numbers
    except csv.Error as error:
        raise ConfigError(f"{path}, line {reader.line_num}: is not a table: {error}.") from None


def _is_heading(cells: list[str]) -> bool:
    """Whether a row is a header. Columns may be named 0, 1, 2, but fractions mean a card's row."""
    fractions = any(re.fullmatch(r"[-+]?\d*[.,]\d+", cell) for cell in cells)
    named = any(cell.lower() in _PASSCODE_COLUMNS for cell in cells)
    return named or not (cells[0][:1].isdigit() or fractions)


def _key_and_numbers(cells: list[str], heading: list[str]) -> tuple[str, list[str]]:
    at = next((heading.index(name) for name in _PASSCODE_COLUMNS if name in heading), 0)
    skipped = {at, *(i for i, name in enumerate(heading) if name in _LABEL_COLUMNS)}
    if heading[:1] == [""]:  # pandas writes its row numbers there.
        skipped.add(0)
    return "".join(cells[at : at + 1]), [cell for i, cell in enumerate(cells) if i not in skipped]


def _passcode(key: object, where: str) -> int:
    if digits := re.fullmatch(r"0*([0-9]{1,10})(?:[.,]0*)?", str(key).strip()):
        return int(digits[1])
    raise ConfigError(f"{where}: {key!r:.40} should be a card's passcode, such as 89631139.")


def _vector(values: object, subject: str) -> list[float]:
    if not isinstance(values, list) or not 1 <= len(values) <= MAX_WIDTH:
        raise ConfigError(f"{subject} should be a list of 1 to {MAX_WIDTH:,} numbers.")
    vector = []
    for value in values:
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            raise ConfigError(f"{subject} has {value!r:.40}, which is not a number.") from None
        if not abs(number) <= _LARGEST_FLOAT32:
            raise ConfigError(f"{subject} has {number}, which is not finite in 32 bits.")
        vector.append(number)
    return vector


def _too_many_numbers(path: Path) -> ConfigError:
    return ConfigError(
        f"{path}: is over the limit of {MAX_NUMBERS:,} numbers. Keep only the cards in play."
    )
