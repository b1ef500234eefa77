"""Evaluations as tables and as JSON lines."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from coachbox.cli.output import Output
from coachbox.configs import EnvConfig
from coachbox.runlog.hints import short_path
from coachbox.runlog.intervals import Interval
from coachbox.runlog.reading.formatting import score_words, usage_words
from coachbox.runlog.records.events import Usage
from coachbox.runlog.records.scoreboard import seconds_words
from coachbox.runlog.storage.spending import added
from coachbox.trainers.evaluation.comparison.playing import heading
from coachbox.trainers.evaluation.episode_stats import Tally
from coachbox.trainers.policies import Evaluation
from coachbox.trainers.policies.players import Player

Kept = Mapping[str, Path | None]
"""The files that were written, by what a row calls them."""


def print_score(
    output: Output,
    result: Evaluation,
    players: Sequence[Player],
    env: EnvConfig,
    seeds: range,
    kept: Kept,
    *,
    both: bool = False,
    seconds: float | None = None,
) -> None:
    """The first player's score. With `both`, a table by seat has the second player's side too."""
    if output.json:
        rival = {"opponent": players[1].name} if result.games else {}
        output.record(result.to_dict() | rival | _spending(players))
        return
    who = f"{players[0].name} against {players[1].name}: " if result.games else ""
    unit = "game" if result.games else "episode"
    output.line(who + heading(seeds, unit, env.env_id, result.backend))
    if result.games:
        _print_seats(output, result.games, result, players[: 1 + both])
    if result.by_ending:
        _print_endings(output, result.by_ending, players[0])
    mean = score_words(result.mean_return, result.return_interval)
    mean += f", standard deviation {result.std_return:z.2f}"
    won = None
    if result.success_rate is not None:
        count, span = round(result.success_rate * result.episodes), result.success_interval
        won = f"{count} of {result.episodes}  ({_span(span, '.0%')} at 95%)"
    rows = {"return": mean, "won": won, "length": f"{result.mean_length:.1f} steps"}
    if result.mean_turns is not None:
        rows["length"] = f"{result.mean_turns:.1f} turns, {rows['length']}"
    if result.by_ending:
        rows["seats"] = "0 goes first"
    rows["time"] = None if seconds is None else seconds_words(seconds)
    _print_rows(output, rows | _sources(players) | dict(kept))


class SuiteTable:
    """Prints each variant's row as soon as it is known."""

    def __init__(self, output: Output, suite: str, variants: Sequence[str], seeds: range) -> None:
        self._output, self._suite, self._seeds = output, suite, seeds
        self._width = max(map(len, ["variant", *variants]))
        self._rule_returns: list[float | None] = []

    def add(
        self, variant: str, env: EnvConfig, result: Evaluation, rule: Evaluation | None
    ) -> None:
        if not (self._rule_returns or self._output.json):
            played = f"each variant of {self._suite}"
            self._output.line(heading(self._seeds, "episode", played, result.backend))
            self._line("variant", "return", "95% interval", "won", "length", "rule", "of rule")
        self._rule_returns.append(rule.mean_return if rule else None)
        self._row(variant, result, self._rule_returns[-1], {"variant": variant, "env": env.env_id})

    def conclude(self, result: Evaluation, players: Sequence[Player], kept: Kept) -> None:
        """`result` is that of all the variants' episodes together."""
        known = [value for value in self._rule_returns if value is not None]
        rule = fmean(known) if len(known) == len(self._rule_returns) else None
        self._row("all", result, rule, {"suite": self._suite} | _spending(players))
        if not self._output.json:
            _print_rows(self._output, _sources(players) | dict(kept))

    def _row(self, name: str, result: Evaluation, rule: float | None, keys: dict[str, Any]) -> None:
        share = result.mean_return / rule if rule and rule > 0 else None
        if self._output.json:
            beside = {"rule_return": rule, "share_of_rule": share}
            known = {key: value for key, value in beside.items() if value is not None}
            self._output.record(keys | result.to_dict() | known)
            return
        self._line(
            name,
            _figure(result.mean_return, ".2f"),
            _span(result.return_interval, ".2f"),
            _figure(result.success_rate, ".0%"),
            _figure(result.mean_length, ".1f"),
            _figure(rule, ".2f"),
            _figure(share, ".0%"),
        )

    def _line(self, name: str, *cells: str) -> None:
        figures = map(str.rjust, cells, (7, 14, 4, 6, 7, 7))
        self._output.line("  ".join(["", name.ljust(self._width), *figures]))


def _print_seats(
    output: Output, games: Tally, result: Evaluation, players: Sequence[Player]
) -> None:
    def row(name: str, seat: object, tally: Tally) -> list[str]:
        counts = (seat, tally.count, tally.wins, tally.draws, tally.losses)
        rate, span = f"{tally.win_rate:.1%}", _span(tally.win_rate_interval, ".1%")
        return [name, *map(str, counts), rate, span]

    by_seat = result.by_seat or {}
    rows = [["policy", "seat", "games", "won", "drawn", "lost", "win rate", "95% interval"]]
    rows += [
        row(players[0].name, seat, tally) for seat, tally in [*by_seat.items(), ("all", games)]
    ]
    if len(players) > 1 and result.payoff:
        rival = players[1].name + " (second)" * (players[1].name == players[0].name)
        for seat, tally in [(0, by_seat[1]), (1, by_seat[0]), ("all", games)]:
            rows.append(row(rival, seat, tally.opposed))
    _print_table(output, rows)


def _print_endings(output: Output, by_ending: Mapping[str, Tally], player: Player) -> None:
    rows = [["ended by", "games", f"{player.name} won", "drawn", "lost"]]
    for reason, tally in by_ending.items():
        rows.append([reason, *map(str, (tally.count, tally.wins, tally.draws, tally.losses))])
    _print_table(output, rows)


def _print_table(output: Output, rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        output.line("  ".join(["", name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))


def _print_rows(output: Output, rows: Mapping[str, object]) -> None:
    for name, value in rows.items():
        if value:
            output.line(f"  {name:<8} {value}")


def _sources(players: Sequence[Player]) -> dict[str, object]:
    usage, mock = _usage(players), any(player.source.mock for player in players)
    files = (one.source.checkpoint and short_path(one.source.checkpoint) for one in players)
    return {
        **dict(zip(("policy", "opponent"), files, strict=False)),
        "model": mock and "the mock, which learns nothing",
        "spent": usage and usage_words(usage, mock=mock),
    }


def _spending(players: Sequence[Player]) -> dict[str, Any]:
    usage = _usage(players)
    unknown = {"cost_usd": None} if usage and usage.unpriced_calls else {}
    mock = {"mock": True} if any(player.source.mock for player in players) else {}
    return {**dict(usage or {}), **unknown, **mock}


def _usage(players: Sequence[Player]) -> Usage | None:
    spent = [player.source.usage() for player in players if player.source.usage]
    return added(*spent) if spent else None


def _figure(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _span(interval: Interval | None, form: str) -> str:
    return f"{interval[0]:{form}} to {interval[1]:{form}}" if interval else "-"
