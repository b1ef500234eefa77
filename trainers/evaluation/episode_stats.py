"""Turning episodes into a score."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby
from typing import Any

import numpy as np

from coachbox.envs import EnvError
from coachbox.runlog.intervals import Interval, effective_count, mean_interval, rate_interval
from coachbox.trainers.evaluation.elo import Pairing
from coachbox.trainers.evaluation.episodes import Episode

# `coachbox eval` counts seeds up from 0. A run's own measurements keep clear of those, and the
# seeds behind its score are used for nothing else.
SCORE_SEED = 1_000_000_000
MONITOR_SEED = 2_000_000_000
SCENE_SEED = 3_000_000_000
TRAINING_SEED = 4_000_000_000
GAMES, GAMES_AT_ONCE = 1024, 64
"""What `eval` and `battle` play of a game, unless told otherwise."""
_TELLING_REPEATS = 8
_FAULTS_SHOWN = 5


class AllAbortedError(EnvError):
    """The engine aborted every episode of an evaluation."""


@dataclass(frozen=True)
class GameCounts:
    """The first policy's wins, draws and losses in some games."""

    wins: int
    draws: int
    losses: int
    worth: tuple[float, float, float] | None = field(default=None, compare=False)
    """How many independent games they are as good as, for the wins, the score and the losses."""

    @classmethod
    def of(cls, episodes: Iterable[Episode]) -> "GameCounts":
        results = [episode.result for episode in episodes]
        return cls(results.count("win"), results.count("draw"), results.count("loss"))

    @property
    def count(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def win_rate(self) -> float:
        return self.wins / self.count

    @property
    def pairing(self) -> Pairing:
        """The share of the points, where a draw is half a win, for a rating."""
        worth = self.worth[1] if self.worth else self.count
        return Pairing((self.wins + self.draws / 2) / self.count, worth)

    @property
    def win_rate_interval(self) -> Interval:
        worth = self.worth[0] if self.worth else self.count
        return rate_interval(self.win_rate * worth, worth)

    @property
    def opposed(self) -> "GameCounts":
        """The same games from the opponent's side."""
        return GameCounts(self.losses, self.draws, self.wins, self.worth and self.worth[::-1])

    @property
    def counts(self) -> dict[str, int]:
        return {"wins": self.wins, "draws": self.draws, "losses": self.losses}

    def to_dict(self) -> dict[str, Any]:
        rate = {"win_rate": self.win_rate, "win_rate_interval": self.win_rate_interval}
        return rate | self.counts


@dataclass(frozen=True)
class Evaluation:
    """A policy's results over some episodes. Intervals are at 95%."""

    episodes: int
    mean_return: float
    std_return: float
    mean_length: float
    success_rate: float | None
    """None in a game, and where there is no goal."""
    backend: str
    returns: Sequence[float] = field(repr=False)
    """Of each episode, in order, for comparing two policies seed by seed."""
    return_interval: Interval | None = None
    cut_off: int = 0
    """Episodes that our limit on steps ended. Their returns count as far as they got."""
    games: GameCounts | None = None
    by_seat: dict[int, GameCounts] = field(default_factory=dict)
    """The same games, by the seat that the policy had."""
    by_ending: dict[str, GameCounts] = field(default_factory=dict)
    """The same games, by why they ended, the commonest reason first."""
    mean_turns: float | None = None
    """Where a turn may take many steps. `mean_length` counts the steps."""
    seats: int = 1
    samples: Sequence[float] = field(default=(), repr=False)
    """The independent values whose mean is `mean_return`: in a game, one for each deal."""
    repeats: bool = False
    """Whether all the games from a seat were the same game."""
    aborts: Sequence[str] = ()
    """The fault of each episode that the engine aborted. No other figure counts those."""

    @property
    def win_rate(self) -> float | None:
        return self.games.win_rate if self.games else None

    @property
    def payoff(self) -> list[list[float]] | None:
        """Win rates as [seat][policy, opponent], if both seats of a game for two were played."""
        if self.by_seat.keys() != {0, 1} or self.seats != 2:
            return None
        return [
            [self.by_seat[seat].win_rate, self.by_seat[1 - seat].opposed.win_rate]
            for seat in (0, 1)
        ]

    @property
    def success_interval(self) -> Interval | None:
        if self.success_rate is None:
            return None
        return rate_interval(round(self.success_rate * self.episodes), self.episodes)

    def to_dict(self) -> dict[str, Any]:
        """The summary of `eval --json`. What does not apply is left out."""
        seats = [
            {"seat": seat, "episodes": counts.count, **counts.to_dict()}
            for seat, counts in self.by_seat.items()
        ]
        endings = {reason: counts.counts for reason, counts in self.by_ending.items()}
        values = {
            "episodes": self.episodes,
            "mean_return": self.mean_return,
            "std_return": self.std_return,
            "return_interval": self.return_interval,
            "mean_length": self.mean_length,
            "mean_turns": self.mean_turns,
            "success_rate": self.success_rate,
            "success_interval": self.success_interval,
            **(self.games.to_dict() if self.games else {}),
            "seats": seats or None,
            "payoff": self.payoff,
            "endings": endings or None,
            "cut_off": self.cut_off or None,
            "aborted": len(self.aborts) or None,
            "aborts": dict(Counter(self.aborts).most_common()) or None,
            "backend": self.backend,
        }
        return {key: value for key, value in values.items() if value is not None}


def evaluate(episodes: Iterable[Episode]) -> Evaluation:
    """Sum up episodes as they come, without keeping their actions."""
    begun, lengths, different = [], [], set[int]()
    for episode in episodes:
        begun.append(replace(episode, actions=[]))
        if episode.fault:
            continue
        lengths.append(len(episode.actions))
        if episode.result and len(different) <= len(episode.seat_returns):
            moves = tuple(step.tobytes() for step in episode.actions)
            different.add(hash((episode.seat, episode.total_return, moves)))
    if not begun:
        raise ValueError("an evaluation needs at least one episode")
    aborts = [one.fault for one in begun if one.fault]
    if not (played := [one for one in begun if not one.fault]):
        raise AllAbortedError(f"No episode is left to score. {abort_warning(aborts)}")
    returns = [one.total_return for one in played]
    successes = [one.success for one in played if one.has_goal]
    games = [one for one in played if one.result]
    seats = sorted({game.seat for game in games})
    turns = [one.turns for one in played if one.turns is not None]
    deals = [[*deal] for _, deal in groupby(begun, lambda one: one.deal)]
    deals = deals if played[0].deal is not None else [[one] for one in begun]
    deals = [
        [one for one in deal if not one.fault] for deal in deals
    ]  # An empty one keeps its place.
    # Each deal's mean, but one that lacks a seat strays from the whole mean only by its share.
    mean, share = float(np.mean(returns)), len(deals) / len(played)
    samples = [mean + share * sum(one.total_return - mean for one in deal) for deal in deals]
    repeats = len(different) == len(seats) and len(games) >= _TELLING_REPEATS * len(seats) > 0
    by_seat = {seat: GameCounts.of(g for g in games if g.seat == seat) for seat in seats}
    if repeats:
        by_seat = {seat: replace(own, worth=(1, 1, 1)) for seat, own in by_seat.items()}
    return Evaluation(
        episodes=len(played),
        mean_return=mean,
        std_return=float(np.std(returns)),
        mean_length=float(np.mean(lengths)),
        success_rate=float(np.mean(successes)) if successes else None,
        backend=played[0].backend,
        returns=returns,
        return_interval=mean_interval(samples if games else returns),
        cut_off=sum(one.cut_off for one in played),
        games=_paired_counts([*filter(None, deals)], len(seats) if repeats else None)
        if games
        else None,
        by_seat=by_seat,
        by_ending=_by_ending(games) if any(game.ending for game in games) else {},
        mean_turns=float(np.mean(turns)) if turns else None,
        seats=len(played[0].seat_returns) or 1,
        samples=samples if games else returns,
        repeats=repeats,
        aborts=aborts,
    )


def abort_warning(faults: Sequence[str], when: str = "") -> str:
    """Say how many episodes the engine aborted, and the commonest faults."""
    counts = Counter(faults)
    lines = [f"{fault} ({count:,})" for fault, count in counts.most_common(_FAULTS_SHOWN)]
    more = [f"and {len(counts) - len(lines):,} more"] if len(counts) > len(lines) else []
    episodes = f"{len(faults):,} episodes" if len(faults) > 1 else "1 episode"
    heading = f"The engine aborted {episodes}{when}, left out of every score:"
    return "\n  ".join([heading, *lines, *more])


def _paired_counts(deals: Sequence[Sequence[Episode]], worth: int | None) -> GameCounts:
    """The counts, and what they are worth if that is not given."""
    wins, points, losses = (
        worth or effective_count([[values.get(str(g.result), 0) for g in deal] for deal in deals])
        for values in ({"win": 1.0}, {"win": 1.0, "draw": 0.5}, {"loss": 1.0})
    )
    return replace(GameCounts.of(chain(*deals)), worth=(wins, points, losses))


def _by_ending(games: Sequence[Episode]) -> dict[str, GameCounts]:
    def reason(game: Episode) -> str:
        return game.ending or ("cut off" if game.cut_off else "other")

    return {
        common: GameCounts.of(game for game in games if reason(game) == common)
        for common, _ in Counter(map(reason, games)).most_common()
    }
