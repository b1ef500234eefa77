"""Reading JSON and JSONL, whichever of the two the file's name says.

Values are decoded one at a time, because `json.loads` would not tell the line of each example.
"""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from coachbox.configs.errors import ConfigError
from coachbox.configs.loading.json_text import json_decoder, value_at
from coachbox.configs.schemas.tasks import TaskSettings
from coachbox.trainers.tasks.datasets.columns import find_columns, names_queries, plain
from coachbox.trainers.tasks.datasets.examples import MAX_EXAMPLES, Example, Row, too_many_examples

_GAP = re.compile(r"[\s,:]*")


class _Number(float):
    """A number that remembers its spelling, so that the answer 2.50 does not become 2.5."""

    def __init__(self, text: str) -> None:
        self.text = text


class _Value(NamedTuple):
    offset: int
    value: Any


# pandas writes NaN for a missing value.
_DECODER = json_decoder(lambda text: None if text == "NaN" else _Number(text))


def looks_like_json(text: str) -> bool:
    """Whether a text starts like JSON that holds examples."""
    return re.match(r'\s*(\{\s*"|\[\s*[{"])', text) is not None


def read_records(text: str, source: str, settings: TaskSettings) -> Iterator[Row]:
    """Read an example from each object or text: on a line, in a list, or in a nested list."""
    records = list(_located(_records(text, source, settings), text, source))
    objects = [(where, record) for where, record in records if isinstance(record, dict)]
    keys = _keys_in_use(objects, settings) if objects else None
    for where, record in records:
        if isinstance(record, dict) and keys:
            query, answer = (_value_of(record, key, where) for key in keys)
            if isinstance(query, dict | list):
                raise ConfigError(f"{where}: {keys[0]} should be a text, not a list or an object.")
            yield Row(where, Example(_as_text(query), _as_text(answer) or None))
        elif isinstance(record, str) and not objects:
            yield Row(where, Example(record.strip()))
        else:
            raise ConfigError(f'{where}: should be an object like {{"query": ..., "answer": ...}}.')


def _records(text: str, source: str, settings: TaskSettings) -> list[_Value]:
    """The values that stand for examples, without the blank ones."""
    found = list(islice(_values(text, 0, source), MAX_EXAMPLES + 1))
    if len(found) == 1 and isinstance(found[0].value, dict):
        found = _unwrapped(found[0], text, source, settings)
    if len(found) == 1 and isinstance(found[0].value, list):
        count = min(len(found[0].value), MAX_EXAMPLES + 1)
        found = list(islice(_values(text, found[0].offset + 1, source), count))
    if len(found) > MAX_EXAMPLES:
        raise too_many_examples(source)
    return [record for record in found if not _is_blank(record.value)]


def _values(text: str, offset: int, source: str) -> Iterator[_Value]:
    """The values that follow one another from `offset`: a file's, a list's or an object's."""
    while (gap := _GAP.match(text, offset)) and (start := gap.end()) < len(text):
        value, offset = value_at(text, start, source, _DECODER)
        yield _Value(start, value)


def _unwrapped(whole: _Value, text: str, source: str, settings: TaskSettings) -> list[_Value]:
    """Find the examples in a file's only object: a list of them, whole columns, or just one."""
    members: dict[str, Any] = whole.value
    lists = [key for key, value in members.items() if isinstance(value, list) and value]
    tables = [key for key in lists if isinstance(members[key][0], dict)]
    queries = [value for key, value in members.items() if names_queries(key, settings)]
    if not tables and queries and isinstance(queries[0], list | dict) and len(members) > 1:
        return [_Value(whole.offset, row) for row in _rows_of(members, queries[0], source)]
    if not tables and queries and isinstance(queries[0], str):
        return [whole]
    if len(candidates := tables or lists) > 1:
        raise ConfigError(
            f"{source}: has the lists {', '.join(candidates[:12])}. Keep one, or join them: the "
            "examples are split for you."
        )
    if not candidates:
        return [whole]
    place = 2 * list(members).index(candidates[0]) + 1
    return [next(islice(_values(text, whole.offset + 1, source), place, None))]


def _rows_of(members: dict[str, Any], queries: Any, source: str) -> list[dict[str, Any]]:
    """Rows from columns, which are lists or, from pandas, objects by row label."""
    if len(queries) > MAX_EXAMPLES:
        raise too_many_examples(source)
    columns = {key: value for key, value in members.items() if type(value) is type(queries)}
    if isinstance(queries, dict):
        return [{key: column.get(row) for key, column in columns.items()} for row in queries]
    if any(len(column) != len(queries) for column in columns.values()):
        raise ConfigError(f"{source}: the lists {', '.join(columns)} should be equally long.")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _located(records: list[_Value], text: str, source: str) -> Iterator[tuple[str, Any]]:
    """Pair each record with its place in the file, as an error names it."""
    lines, line, counted = [], 1, 0
    for record in records:
        line, counted = line + text.count("\n", counted, record.offset), record.offset
        lines.append(line)
    share_lines = len(set(lines)) < len(lines)
    for number, (line, record) in enumerate(zip(lines, records, strict=True), start=1):
        yield f"{source}, line {line}{f', item {number}' if share_lines else ''}", record.value


def _keys_in_use(
    objects: list[tuple[str, dict[str, Any]]], settings: TaskSettings
) -> tuple[str, str | None]:
    spellings = dict.fromkeys(key for _, record in objects for key in record)
    names = list({plain(key): key for key in reversed(spellings)}.values())[::-1]
    query, answer = find_columns(names, settings, objects[0][0])
    return names[query], None if answer is None else names[answer]


def _value_of(record: dict[str, Any], key: str | None, where: str) -> Any:
    found = [name for name in record if key is not None and plain(name) == plain(key)]
    if len(found) > 1:
        raise ConfigError(f"{where}: has both {found[0]!r} and {found[1]!r}. Keep one.")
    return record[found[0]] if found else None


def _is_blank(value: Any) -> bool:
    cells = value.values() if isinstance(value, dict) else [value]
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells)


def _as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return (value or "").replace("\r\n", "\n").strip()
    return value.text if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)
