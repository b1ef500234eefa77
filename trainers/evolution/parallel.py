"""Calls side by side, with results in order. The first failure calls off the rest."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from coachbox.llm.batches import map_on_threads

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORKERS = 4


def map_parallel(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    max_workers: int | None = None,
) -> list[Result]:
    """`function` of each item."""
    return map_checking(function, items, max_workers, lambda: None)


def map_checking(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    max_workers: int | None,
    check: Callable[[], None],
) -> list[Result]:
    """`map_parallel`, during which this thread calls `check`, which may raise to call it off."""
    return map_on_threads(function, list(items), max_workers or _WORKERS, check)


def run_parallel(
    tasks: Iterable[Callable[[], Result]], max_workers: int | None = None
) -> list[Result]:
    """The result of each task."""
    return map_parallel(lambda task: task(), tasks, max_workers)


def score_batch_parallel(
    score_fn: Callable[[str, str, str], float],
    items: Iterable[tuple[str, str, str]],
    max_workers: int | None = None,
) -> list[float]:
    """The score of each (prompt, query, response), by a function such as a critic's `score`."""
    return map_parallel(lambda item: score_fn(*item), items, max_workers)
