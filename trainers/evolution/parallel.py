"""Running calls on threads, with results in order. The first failure cancels the rest."""

from collections.abc import Callable, Iterable

from coachbox.llm.batches import Item, Result, map_on_threads

_WORKERS = 4


def map_parallel(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    max_workers: int | None = None,
    check: Callable[[], None] = lambda: None,
) -> list[Result]:
    """Apply `function` to each item. This thread calls `check` meanwhile, which may raise."""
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
