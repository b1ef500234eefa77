"""A scoreboard in plain text. The command line uses it too, so it does not import Textual."""

from coachbox.runlog.intervals import Interval
from coachbox.runlog.reading.formatting import short_count, short_duration
from coachbox.runlog.records.scoreboard import PolicyScore, Scoreboard
from coachbox.tui.widgets.costs import cost

_STATES = {"budget": "out of budget", "skipped": "not measured"}


def titles(scoreboard: Scoreboard) -> list[str]:
    """The titles of the columns that `cells` fills."""
    figure = "score" if scoreboard.unit == "example" else "return"
    return [figure, "95% interval", "won", "time", "calls", "cost"]


def cells(score: PolicyScore, states: dict[str, str]) -> list[str]:
    """A policy's figures. Until it is finished, its state, as `states` words it, is the second."""
    state = (_STATES | states).get(score.state, score.state)
    return [
        figure_words(score.mean),
        interval_words(score.interval) if score.state == "finished" else state,
        "-" if score.won is None else f"{score.won:.0%}",
        seconds_words(score.seconds) if score.seconds else "-",
        short_count(score.usage.llm_calls),
        cost(score.usage),
    ]


def remarks(scoreboard: Scoreboard) -> list[str]:
    """Why a policy has no result, and then what to bear in mind."""
    problems = [f"{score.name}: {score.problem}" for score in scoreboard.scores if score.problem]
    mocked = ", ".join(score.name for score in scoreboard.scores if score.mock)
    mock = [f"On the mock model, which learns nothing: {mocked}."] if mocked else []
    return [*problems, *scoreboard.notes, *mock]


def pairing(scoreboard: Scoreboard) -> str:
    return "example by example" if scoreboard.unit == "example" else "seed by seed"


def figure_words(value: float | None, sign: str = "") -> str:
    """A number with fewer places as it grows, so that a column stays narrow."""
    if value is None:
        return "-"
    return f"{value:{sign}.{2 if abs(value) < 100 else 1 if abs(value) < 1000 else 0}f}"


def interval_words(interval: Interval | None, sign: str = "") -> str:
    return " to ".join(figure_words(end, sign) for end in interval) if interval else "-"


def seconds_words(seconds: float) -> str:
    return f"{seconds:.1f}s" if seconds < 59.95 else short_duration(seconds)
