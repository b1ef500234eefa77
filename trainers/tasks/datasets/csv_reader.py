"""Reading CSV and TSV, as spreadsheets and people write them.

The `csv` module reads the rows. The header and the delimiter are found here, by the columns' names,
because `csv.Sniffer` gives up on a file that has a title or only one column.
"""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product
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
    delimiter: str

    @property
    def width(self) -> int:
        """The number of cells, without the empty ones at the end."""
        return max((at + 1 for at, cell in enumerate(self.cells) if cell), default=0)

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def looks_like_table(text: str, settings: TaskSettings) -> bool:
    """Whether a text starts with a table's header. Commas are not enough, since prose has them."""
    if _DECLARATION.match(text):
        return True
    header = _find_header(_top_lines(text, settings), settings)
    if header is None or len(header.cells) < 2:
        return False
    return header.delimiter == "\t" or any(map(names_answers, header.cells))


def read_table(text: str, source: str, settings: TaskSettings) -> Iterator[Row]:
    """Read the rows under the header. Whatever stands above it is taken for a title."""
    if not (top := _top_lines(text, settings)):
        raise ConfigError(f"{source}: has no header. Add a first line such as query,answer.")
    # Without a known header, `find_columns` reports the first line that has several cells.
    header = _find_header(top, settings) or min(
        top, key=lambda line: (line.width < 2, line.number, -line.width)
    )
    where = f"{source}, line {header.number}"
    if len(header.cells) > MAX_COLUMNS:
        raise ConfigError(
            f"{where}: has over {MAX_COLUMNS:,} columns. Keep those of the query and the answer."
        )
    query, answer = find_columns(header.cells, settings, where)
    # A spreadsheet does not quote the commas of a lone column, so its rows are not split.
    delimiter = header.delimiter if len(header.cells) > 1 or settings.delimiter else _NO_DELIMITER
    names = list(map(plain, header.cells[: header.width]))
    for line in _lines(text, delimiter, source, skip=header.number - 1):
        where, cells = f"{source}, line {line.number}", line.cells
        if line.width == len(names) and list(map(plain, cells[: len(names)])) == names:
            continue  # The header. Files that were joined have it more than once.
        if line.width > header.width:
            raise ConfigError(
                f"{where}: has {line.width} cells, and the header has {header.width}. Put double "
                f"quotes around a cell with {delimiter!r} in it, or name the column."
            )
        if len(cells) <= max(query, answer or 0):
            raise ConfigError(
                f"{where}: {quoted(delimiter.join(cells))} has too few cells. Put double quotes "
                f"around a cell of several lines, and end a row with no answer in {delimiter!r}."
            )
        yield Row(where, Example(cells[query], None if answer is None else cells[answer] or None))


def _top_lines(text: str, settings: TaskSettings) -> list[_Line]:
    """The first lines, split by each possible delimiter.

    Each is read by itself, so that a stray quote in a title can't swallow the header.
    """
    declared = _DECLARATION.match(text)
    delimiters = settings.delimiter or (declared[1] if declared else _DELIMITERS)
    lines = (pair for pair in enumerate(io.StringIO(text), start=1) if pair[1].strip(" \n,;\t"))
    top = []
    for (number, line), delimiter in product(islice(lines, _HEADER_WITHIN), delimiters):
        with suppress(csv.Error):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            del cells[MAX_COLUMNS + 1 :]  # Enough to tell that there are too many.
            if not _DECLARATION.match(line):
                top.append(_Line(number, [cell.strip() for cell in cells], delimiter))
    return top


def _find_header(top: list[_Line], settings: TaskSettings) -> _Line | None:
    """The first line that names the queries, unless it is a title of one word such as `Prompts`."""

    def known(line: _Line) -> int:
        return sum(names_queries(cell, settings) or names_answers(cell) for cell in line.cells)

    def is_header(line: _Line) -> bool:
        if not any(names_queries(cell, settings) for cell in line.cells):
            return False
        if known(line) > 1 or settings.query_column or "query" in map(plain, line.cells):
            return True
        # Under a line with as many cells, a word such as "question" is more likely to be data.
        above = (one for one in top if one.delimiter == line.delimiter and one.number < line.number)
        return all(one.filled < line.filled for one in above)

    found = sorted(filter(is_header, top), key=lambda x: (x.number, -known(x), -len(x.cells)))
    if found and found[0].filled == 1:
        near = [line for line in found if line.number <= found[0].number + _TITLE_LINES]
        found = [line for line in near if known(line) > 1] or found
    return found[0] if found else None


def _lines(text: str, delimiter: str, source: str, skip: int) -> Iterator[_Line]:
    """The rows that are not blank, after the first `skip` lines."""
    physical = islice(io.StringIO(text), skip, None)
    reader = csv.reader(physical, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = skip + 1
    try:
        for cells in reader:
            line = _Line(number, [cell.strip() for cell in cells], delimiter)
            if delimiter == "\t" and any(_holds_rows(cell, len(cells)) for cell in cells):
                raise csv.Error
            if line.width:
                yield line
            number = skip + reader.line_num + 1
    except csv.Error as error:
        cause = "has a quote that does not close at the end of its cell"
        if "limit" in str(error):
            cause = f"has a cell of over {MAX_CHARACTERS:,} characters, or {cause}"
        raise ConfigError(
            f"{source}, line {number}: {cause}. Put the whole cell in double quotes, and write "
            '"" for each one inside.'
        ) from None


def _holds_rows(cell: str, width: int) -> bool:
    """Whether a stray quote, in a TSV that was written without quoting, has swallowed rows."""
    lines = cell.split("\n")
    if width < 2 or len(lines) < 2 or any(line.startswith("\t") for line in lines):
        return False
    return cell.count("\t") == (width - 1) * (len(lines) - 1)
