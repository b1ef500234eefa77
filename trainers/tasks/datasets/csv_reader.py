"""Reading CSV and TSV, as spreadsheets and people write them."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from coachbox.configs.errors import ConfigError
from coachbox.configs.schemas.tasks import TaskSettings
from coachbox.trainers.tasks.datasets.columns import (
    find_columns,
    names_answers,
    names_queries,
    plain,
)
from coachbox.trainers.tasks.datasets.examples import MAX_CHARACTERS, Example, Row, quoted

MAX_COLUMNS = 20_000

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\0"
_HEADER_WITHIN = 20
_TITLE_LINES = 3
_DECLARATION = re.compile(r'\A\s*"?sep=(.)"?[,;\t ]*$', re.IGNORECASE | re.MULTILINE)


class _Line(NamedTuple):
    number: int
    cells: list[str]

    @property
    def width(self) -> int:
        """The cells up to the last that holds anything."""
        return max((at + 1 for at, cell in enumerate(self.cells) if cell), default=0)

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


class _Header(NamedTuple):
    delimiter: str
    line: _Line


def has_header(text: str, settings: TaskSettings) -> bool:
    """Whether a file whose name does not tell is a table. Prose has commas too, so it must show."""
    header = _find_header(text, settings)
    if header is None or _DECLARATION.match(text):
        return bool(_DECLARATION.match(text))
    cells = header.line.cells
    return len(cells) > 1 and (header.delimiter == "\t" or any(map(names_answers, cells)))


def read_table(text: str, source: str, settings: TaskSettings) -> Iterator[Row]:
    """The rows under the header. What stands above it is taken for a title."""
    delimiter, header = _find_header(text, settings) or _first_line(text, source, settings)
    if len(header.cells) > MAX_COLUMNS:
        raise ConfigError(
            f"{source}, line {header.number}: has over {MAX_COLUMNS:,} columns. Keep those of the "
            "query and the answer."
        )
    columns = find_columns(header.cells, settings, f"{source}, line {header.number}")
    if len(header.cells) == 1 and not settings.delimiter:
        delimiter = _NO_DELIMITER  # Nothing makes a spreadsheet quote the commas of a lone column.
    names = list(map(plain, header.cells[: header.width]))
    needed = max(columns.query, columns.answer or 0) + 1
    for line in _lines(text, delimiter, source, skip=header.number - 1):
        where, cells = f"{source}, line {line.number}", line.cells
        if line.width == len(names) and list(map(plain, cells[: len(names)])) == names:
            continue  # The header, which files that were joined have more than once.
        if line.width > header.width:
            raise ConfigError(
                f"{where}: has {line.width} cells, and the header has {header.width}. Put double "
                f"quotes around a cell with {delimiter!r} in it, or name the column."
            )
        if len(cells) < needed:
            raise ConfigError(
                f"{where}: {quoted(delimiter.join(cells))} has too few cells. Put double quotes "
                f"around a cell of several lines, and end a row with no answer in {delimiter!r}."
            )
        answer = None if columns.answer is None else cells[columns.answer]
        yield Row(where, Example(cells[columns.query], answer or None))


def _delimiters(text: str, settings: TaskSettings) -> str:
    declared = _DECLARATION.match(text)
    return settings.delimiter or (declared[1] if declared else _DELIMITERS)


def _top(text: str, delimiter: str) -> Iterator[_Line]:
    """The first lines, each read by itself so that a stray quote in a title hides no header."""
    lines = (pair for pair in enumerate(io.StringIO(text), start=1) if pair[1].strip(" \n,;\t"))
    for number, line in islice(lines, _HEADER_WITHIN):
        with suppress(csv.Error):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            del cells[MAX_COLUMNS + 1 :]  # Enough to tell that there are too many.
            if not _DECLARATION.match(line):
                yield _Line(number, [cell.strip() for cell in cells])


def _find_header(text: str, settings: TaskSettings) -> _Header | None:
    """The first line that names the queries, unless it is a title of one word such as `Prompts`."""

    def known(line: _Line) -> int:
        return sum(names_queries(cell, settings) or names_answers(cell) for cell in line.cells)

    def is_header(line: _Line, above: list[_Line]) -> bool:
        if not any(names_queries(cell, settings) for cell in line.cells):
            return False
        # Under a line that is as full, a word such as "question" is likelier to be a label.
        is_plain = known(line) > 1 or settings.query_column or "query" in map(plain, line.cells)
        return bool(is_plain) or all(other.filled < line.filled for other in above)

    found = []
    for delimiter in _delimiters(text, settings):
        top = list(_top(text, delimiter))
        found += [_Header(delimiter, one) for at, one in enumerate(top) if is_header(one, top[:at])]
    if not found:
        return None
    found.sort(
        key=lambda header: (header.line.number, -known(header.line), -len(header.line.cells))
    )
    first = found[0]
    if first.line.filled > 1:
        return first
    close = [header for header in found if header.line.number <= first.line.number + _TITLE_LINES]
    return next((header for header in close if known(header.line) > 1), first)


def _first_line(text: str, source: str, settings: TaskSettings) -> _Header:
    """What was probably meant as the header, for an error to quote."""
    lines = [_Header(d, line) for d in _delimiters(text, settings) for line in _top(text, d)]
    if not lines:
        raise ConfigError(f"{source}: has no header. Add a first line such as query,answer.")
    split = [header for header in lines if header.line.width > 1] or lines
    return min(split, key=lambda header: (header.line.number, -header.line.width))


def _lines(text: str, delimiter: str, source: str, skip: int) -> Iterator[_Line]:
    """The rows that hold anything, from the line after `skip`."""
    physical = islice(io.StringIO(text), skip, None)
    reader = csv.reader(physical, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = skip + 1
    try:
        for cells in reader:
            line = _Line(number, [cell.strip() for cell in cells])
            if delimiter == "\t" and any(_holds_rows(cell, len(cells)) for cell in cells):
                raise csv.Error
            if line.width:
                yield line
            number = skip + reader.line_num + 1
    except csv.Error as error:
        too_long = f"has a cell of over {MAX_CHARACTERS:,} characters, or " * (
            "limit" in str(error)
        )
        raise ConfigError(
            f"{source}, line {number}: {too_long}has a quote that does not close at the end of its "
            'cell. Put the whole cell in double quotes, and write "" for each one inside.'
        ) from None


def _holds_rows(cell: str, width: int) -> bool:
    """Whether a stray quote, in a TSV that was written without quoting, has swallowed rows."""
    lines = cell.split("\n")
    if width < 2 or len(lines) < 2 or any(line.startswith("\t") for line in lines):
        return False
    return cell.count("\t") == (width - 1) * (len(lines) - 1)
