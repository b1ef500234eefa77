"""Splitting a data set into its training, validation and test parts."""

import hashlib
from collections.abc import Iterable

from coachbox.configs.errors import ConfigError
from coachbox.configs.schemas.tasks import TaskSettings
from coachbox.runlog.records.events import Record
from coachbox.trainers.tasks.datasets.examples import Example
from coachbox.trainers.tasks.datasets.loading import read_rows, source_of
from coachbox.trainers.tasks.metrics.create import check_task
from coachbox.trainers.tasks.metrics.matching import folded

# Every prompt that is admitted costs a call for each validation query.
_VALIDATION_SHARE, _MOST_VALIDATION = 0.25, 40
_TEST_SHARE, _MOST_TEST = 0.3, 100


class Splits(Record):
    """Three parts with no query in common."""

    train: tuple[Example, ...]
    validation: tuple[Example, ...] = ()
    test: tuple[Example, ...] = ()

    def describe(self, unit: str) -> str:
        """The sizes, as a line for the log. `unit` is a plural, such as `queries`."""
        return (
            f"{len(self.train)} {unit} to train on, {len(self.validation)} to validate with and "
            f"{len(self.test)} held out"
        )


def load_splits(settings: TaskSettings, seed: int, *, validate: bool = True) -> Splits:
    """Read the data set, check it against the metric, and split it. Raises `ConfigError`.

    The parts depend on the seed and the queries, not on their order. Without `validate` the
    validation part is empty, and so is the test part of a single query. No other part ever is.
    """
    rows = read_rows(settings)
    if settings.metric:
        check_task(settings.metric, rows)
    groups = _shuffled_groups((row.example for row in rows), seed)
    validation, test = _sizes(settings, len(groups), validate)

    def part(start: int, stop: int | None) -> tuple[Example, ...]:
        return tuple(example for group in groups[start:stop] for example in group)

    return Splits(
        test=part(0, test),
        validation=part(test, test + validation),
        train=part(test + validation, None),
    )


def _shuffled_groups(examples: Iterable[Example], seed: int) -> list[list[Example]]:
    """Group the examples by query, whatever its case and spacing, in a seeded order."""
    groups: dict[bytes, set[Example]] = {}
    for example in examples:
        digest = hashlib.sha256(f"{seed} {folded(example.query)}".encode()).digest()
        groups.setdefault(digest, set()).add(example)
    return [
        sorted(groups[digest], key=lambda e: (e.query, e.answer or "")) for digest in sorted(groups)
    ]


def _sizes(settings: TaskSettings, total: int, validate: bool) -> tuple[int, int]:
    """The number of queries for validation, and for the test."""
    queries = "1 query" if total == 1 else f"{total} different queries"
    has = f"{source_of(settings.dataset or '')}: has {queries}"
    if validate and total < 3:
        raise ConfigError(
            f"{has}, and a metric needs at least 3: to train, to validate and to test. Add more."
        )
    if total == 1 and settings.test_size is None:
        return 0, 0
    test = _size(settings.test_size, total, _TEST_SHARE, _MOST_TEST)
    validation = 0
    if validate:
        room = min(_MOST_VALIDATION, (total - test) // 2)
        validation = _size(settings.validation_size, total, _VALIDATION_SHARE, room)
    if settings.test_size is None:
        test = max(1, min(test, (total - validation) // 2))
    if validation + test >= total:
        also = f" and validation_size {validation}" if validate else ""
        taken = f"test_size takes {test}{also}"
        raise ConfigError(f"{has}. {taken}, which leaves none to train on. Ask for fewer.")
    return validation, test


def _size(asked: float | None, total: int, share: float, most: int) -> int:
    if asked is None:
        return max(1, min(int(share * total), most))
    return int(asked) if asked >= 1 else max(1, round(asked * total))
