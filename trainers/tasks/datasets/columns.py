"""Which column holds the queries, and which the answers."""

import re
from collections.abc import Sequence
from functools import lru_cache

from coachbox.configs.errors import ConfigError
from coachbox.configs.schemas.tasks import TaskSettings
from coachbox.configs.suggestions import did_you_mean

# A name in an earlier group wins. Two columns with names of the same group are an error.
_QUERY_NAMES = (
    ("query", "queries"),
    ("question", "questions", "prompt", "prompts", "input", "inputs", "instruction", "problem"),
    ("text", "sentence", "review", "message", "user", "q"),
)
_ANSWER_NAMES = (
    ("answer",),
    (
        *("answers", "output", "outputs", "target", "label", "expected", "expectedoutput"),
        *("expectedanswer", "correctanswer", "groundtruth", "gold", "ideal", "reference"),
        *("response", "completion", "solution"),
    ),
    ("assistant", "a"),
)


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name.strip()


def names_queries(name: str, settings: TaskSettings) -> bool:
    """Whether a column of this name could hold the queries."""
    if settings.query_column:
        return plain(name) == plain(settings.query_column)
    return any(plain(name) in group for group in _QUERY_NAMES)


def names_answers(name: str) -> bool:
    """Whether this is a usual name for the answers."""
    return any(plain(name) in group for group in _ANSWER_NAMES)


def find_columns(
    names: Sequence[str], settings: TaskSettings, where: str
) -> tuple[int, int | None]:
    """The indices of the query's column and the answer's. Raises `ConfigError` if in doubt."""
    query = _named(names, "query_column", settings.query_column, where)
    answer = _named(names, "answer_column", settings.answer_column, where)
    if query is None:
        query = _usual(names, "query_column", _QUERY_NAMES, answer, where)
    if query is None:
        raise ConfigError(
            f"{where}: none of {_listed(names)} is known as a column of queries. Set query_column, "
            "or name the columns query and answer."
        )
    if answer is None:
        answer = _usual(names, "answer_column", _ANSWER_NAMES, query, where)
    if answer == query:
        raise ConfigError(f"{where}: query_column and answer_column are the same. Change one.")
    if answer is None and settings.metric and settings.metric.needs_answer:
        raise ConfigError(
            f"{where}: the {settings.metric.kind} metric needs answers, and none of "
            f"{_listed(names)} is known as their column. Set answer_column, or add one."
        )
    return query, answer


def _named(names: Sequence[str], key: str, wanted: str | None, where: str) -> int | None:
    if wanted is None:
        return None
    found = [place for place, name in enumerate(names) if name.strip() == wanted]
    found = found or [place for place, name in enumerate(names) if plain(name) == plain(wanted)]
    if not found:
        hint = did_you_mean(wanted, names, f"The columns are {_listed(names)}.")
        raise ConfigError(f"{where}: {key} is {wanted!r}, and no column has that name. {hint}")
    if len(found) > 1:
        raise ConfigError(f"{where}: {len(found)} columns are named {wanted}. Rename all but one.")
    return found[0]


def _usual(
    names: Sequence[str], key: str, groups: Sequence[Sequence[str]], taken: int | None, where: str
) -> int | None:
    for group in groups:
        found = [at for at, name in enumerate(names) if plain(name) in group and at != taken]
        if len(found) > 1:
            raise ConfigError(
                f"{where}: any of {_listed([names[at] for at in found])} could be the "
                f"{key.removesuffix('_column')}. Set {key}, or rename all but one."
            )
        if found:
            return found[0]
    return None


def _listed(names: Sequence[str]) -> str:
    shown = [repr(name.strip()[:30]) for name in names if name.strip()]
    return ", ".join(shown[:12]) + (", ..." if len(shown) > 12 else "")
