"""Printing results in plain columns. Rich's tables would wrap or shorten a long name."""

import textwrap
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from coachbox.cli.output import Output
from coachbox.runlog.hints import short_path
from coachbox.runlog.intervals import Interval
from coachbox.runlog.reading.formatting import score_words, usage_words
from coachbox.runlog.records.scoreboard import Scoreboard
from coachbox.trainers.evaluation.comparison.comparison import EvalOptions, spending_record
from coachbox.trainers.evaluation.comparison.ladder import Ladder
from coachbox.trainers.evaluation.comparison.on_episodes import EpisodeSubject
from coachbox.trainers.evaluation.comparison.on_suite import SuiteEvaluation
from coachbox.trainers.evaluation.episode_stats import GameCounts
from coachbox.tui.home.comparison import wording

_WIDTH = 80
_STATES = {"waiting": "not measured", "measuring": "interrupted"}


def print_scoreboard(output: Output, scoreboard: Scoreboard) -> None:
    """Print a row for each policy, and under the same columns how each differs from the first."""
    scores, first = scoreboard.scores, scoreboard.reference
    rows = [["POLICY", *map(str.upper, wording.titles(scoreboard))]]
    rows += [[score.name, *wording.cells(score, _STATES)] for score in scores]
    if all(score.won is None for score in scores):
        rows = [row[:3] + row[4:] for row in rows]
    gaps = {score.name: score.gaps[first] for score in scores if first in score.gaps}
    paired = [
        [name, wording.figure_words(gap.mean, "+"), wording.interval_words(gap.interval, "+")]
        for name, gap in gaps.items()
    ]
    widths = _widths(rows + paired)
    room = max(0, _WIDTH - sum(width + 2 for width in widths[1:]))
    widths[0] = min(widths[0], room)
    output.line(textwrap.fill(scoreboard.heading, _WIDTH, break_long_words=False))
    for row in rows:
        output.line(_aligned(row, widths))
    if paired:
        output.line("\n" + wrapped(f"Difference from {first}, {wording.pairing(scoreboard)}"))
    for row in paired:
        output.line(f"{_aligned(row, widths)}  {gaps[row[0]].verdict}")


def print_score(
    output: Output, subject: EpisodeSubject, *, both_sides: bool = False, time: str = ""
) -> None:
    """Print a measured subject's results. `both_sides` adds the opponent's to the table by seat."""
    result, name, opponent = subject.evaluation, subject.name, subject.players[-1].name
    assert result
    who = f"{name} against {opponent}: " if result.games else ""
    output.line(who + subject.heading(result.backend))
    if games := result.games:
        rows = [["policy", "seat", "games", "won", "drawn", "lost", "win rate", "95% interval"]]
        rows += [_seat_row(name, *seat) for seat in [*result.by_seat.items(), ("all", games)]]
        if both_sides and result.payoff:
            label = f"{opponent} (second)" if opponent == name else opponent
            for seat, counts in [(0, result.by_seat[1]), (1, result.by_seat[0]), ("all", games)]:
                rows.append(_seat_row(label, seat, counts.opposed))
        _print_table(output, rows)
    if result.by_ending:
        rows = [[reason, *_count_cells(counts)] for reason, counts in result.by_ending.items()]
        _print_table(output, [["ended by", "games", f"{name} won", "drawn", "lost"], *rows])
    mean = score_words(result.mean_return, result.return_interval)
    facts = {"return": f"{mean}, standard deviation {result.std_return:z.2f}"}
    if result.success_rate is not None:
        count, span = round(result.success_rate * result.episodes), result.success_interval
        facts["won"] = f"{count} of {result.episodes}  ({_span(span, '.0%')} at 95%)"
    turns = "" if result.mean_turns is None else f"{result.mean_turns:.1f} turns, "
    facts["length"] = f"{turns}{result.mean_length:.1f} steps"
    if result.by_ending:
        facts["seats"] = "0 goes first"
    print_facts(output, facts | {"time": time}, subject, subject.options)


def print_ladder(output: Output, ladder: Ladder) -> None:
    """Print the ratings, and the share of the points that each row took from each column."""
    ratings, match = ladder.ratings(), ladder.matches[0]
    assert match.evaluation
    output.line(f"For each pair, {match.heading(match.evaluation.backend)}")
    rows = [["policy", "Elo", "95% interval"]]
    pairs = [["% of points against", *map(str, range(1, len(ratings) + 1))]]
    for place, (name, (elo, interval)) in enumerate(ratings.items(), start=1):
        label = f"{place:>{len(str(len(ratings)))}} {name}"
        rows.append([label, f"{elo:z.0f}", _span(interval, "z.0f")])
        games = (ladder.games.get((name, other)) for other in ratings)
        pairs.append([label, *(f"{100 * one.pairing.score:.0f}" if one else "-" for one in games)])
    _print_table(output, rows)
    output.line("")
    _print_table(output, pairs)
    if ladder.usage.llm_calls:
        output.line(f"  spent {usage_words(ladder.usage, mock=False)}")


def print_facts(
    output: Output, facts: dict[str, str], subject: EpisodeSubject, options: EvalOptions
) -> None:
    """Print a line for each fact, and for the files that were read and written and the cost."""
    rows: dict[str, object] = dict(facts)
    for role, player in zip(("policy", "opponent"), subject.players, strict=False):
        rows[role] = player.source.checkpoint and short_path(player.source.checkpoint)
    rows["model"] = subject.mock and "the mock, which learns nothing"
    rows["spent"] = spending(subject) and usage_words(subject.usage, mock=subject.mock)
    for name, value in (rows | {"records": options.record, "gif": options.gif}).items():
        if value:
            output.line(f"  {name:<8} {value}")


def print_suite_row(
    output: Output, suite: SuiteEvaluation, record: dict[str, Any], *, header: bool
) -> None:
    """Print one of a suite's records. The widths are fixed, since later rows are not known yet."""

    def figure(key: str, form: str) -> str:
        return format(record[key], form) if key in record else "-"

    widths = (max(map(len, ["variant", *suite.variants])), 7, 14, 4, 6, 7, 7)
    if header:
        subject = suite.variants[record["variant"]]
        output.line(subject.heading(record["backend"], f"each variant of {suite.name}"))
        titles = ["variant", "return", "95% interval", "won", "length", "rule", "of rule"]
        output.line(f"  {_aligned(titles, widths)}")
    cells = [
        record.get("variant", "all"),
        figure("mean_return", ".2f"),
        _span(record.get("return_interval"), ".2f"),
        figure("success_rate", ".0%"),
        figure("mean_length", ".1f"),
        figure("rule_return", ".2f"),
        figure("share_of_rule", ".0%"),
    ]
    output.line(f"  {_aligned(cells, widths)}")


def spending(subject: EpisodeSubject) -> dict[str, Any]:
    """The JSON keys for what the players spent, or none if no model acts for them."""
    if any(player.source.usage for player in subject.players):
        return spending_record(subject.usage, mock=subject.mock)
    return {}


def wrapped(text: str) -> str:
    """Break a text into lines, but not within a name or a flag."""
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)


def _seat_row(name: str, seat: object, counts: GameCounts) -> list[str]:
    rate, span = f"{counts.win_rate:.1%}", _span(counts.win_rate_interval, ".1%")
    return [name, str(seat), *_count_cells(counts), rate, span]


def _count_cells(counts: GameCounts) -> list[str]:
    return [str(number) for number in (counts.count, counts.wins, counts.draws, counts.losses)]


def _print_table(output: Output, rows: Sequence[Sequence[str]]) -> None:
    widths = _widths(rows)
    for row in rows:
        output.line(f"  {_aligned(row, widths)}")


def _widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]


def _aligned(row: Sequence[str], widths: Sequence[int]) -> str:
    """A name on the left, and figures on the right of their columns.

    A name that is too long gets a line of its own, as in `df`, so that none is shortened.
    """
    name, *cells = row
    if len(name) > widths[0]:
        return f"{name}\n{_aligned(['', *cells], widths)}"
    return "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])


def _span(interval: Interval | None, form: str) -> str:
    return f"{interval[0]:{form}} to {interval[1]:{form}}" if interval else "-"
