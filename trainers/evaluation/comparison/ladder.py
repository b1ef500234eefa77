"""A round robin among policies, for `ladder`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

from coachbox.configs import ConfigError
from coachbox.runlog.records.events import Usage
from coachbox.runlog.storage.checkpoints import LEAGUE, list_checkpoints
from coachbox.runlog.storage.directory import find_run, is_run, runs_folder
from coachbox.runlog.storage.spending import added
from coachbox.trainers.evaluation.comparison.comparison import EvalOptions, Progress
from coachbox.trainers.evaluation.comparison.on_episodes import EpisodeSubject, try_one_step
from coachbox.trainers.evaluation.elo import Rating, ratings
from coachbox.trainers.evaluation.episode_stats import GameCounts
from coachbox.trainers.evaluation.episodes import spec_of
from coachbox.trainers.policies.builtin import builtin_policy
from coachbox.trainers.policies.players import Player, PlayerSetup

_GAMES = 200
_MOST_POLICIES = 64


class Ladder:
    """Every pair plays the same deals, from both seats."""

    def __init__(
        self, names: Sequence[str], setup: PlayerSetup, options: EvalOptions, *, checkpoints: bool
    ) -> None:
        """With `checkpoints`, or if it is alone, a run stands for all that it has kept."""
        sources: dict[str, str] = {}
        for name in names:
            kept = _checkpoints_of(name, setup) if checkpoints or len(set(names)) == 1 else {}
            sources |= kept or {name: name}
        if not 2 <= len(sources) <= _MOST_POLICIES:
            raise ConfigError(
                f"A ladder takes 2 to {_MOST_POLICIES} different policies, or a run with several "
                f"checkpoints. This one has {len(sources)}."
            )
        players = [setup.player(name, setup.find(source)) for name, source in sources.items()]
        env = setup.environment(players)
        if (spec := spec_of(env)).seats != 2:
            raise ConfigError(
                f"ladder needs a game in which two players take turns, and {env.env_id} is not "
                "one. Score them on the same seeds with `coachbox eval POLICY POLICY`."
            )
        options = replace(options, episodes=options.episodes or _GAMES)
        for player in players:
            trial = EpisodeSubject([player, Player.builtin("random")], setup, env, spec, options)
            try_one_step(trial)
        self.matches = [
            EpisodeSubject(pair, setup, env, spec, options) for pair in combinations(players, 2)
        ]
        self.games: dict[tuple[str, str], GameCounts] = {}
        """For each pair, in both orders."""
        self.warnings: list[str] = []
        self.usage = Usage()

    def play(self, progress: Progress) -> None:
        def so_far(done: int) -> None:
            progress(sum(games.count for games in self.games.values()) // 2 + done)

        for match in self.matches:
            result = match.measure(self.usage, so_far)
            first, second = (player.name for player in match.players)
            games = match.evaluation and match.evaluation.games
            assert games
            self.games |= {(first, second): games, (second, first): games.opposed}
            self.usage = added(self.usage, match.usage)
            self.warnings += [f"{first} against {second}: {text}" for text in result.warnings]

    def ratings(self) -> dict[str, Rating]:
        """The strongest first. Their mean is 0."""
        pairings = {
            (first, second): games.pairing
            for (first, second), games in self.games.items()
            if first < second
        }
        return dict(sorted(ratings(pairings).items(), key=lambda item: -item[1].elo))

    def records(self) -> Iterator[dict[str, Any]]:
        """The lines of `ladder --json`."""
        for name, (elo, interval) in self.ratings().items():
            against = {other: own.counts for (one, other), own in self.games.items() if one == name}
            yield {"policy": name, "elo": elo, "elo_interval": interval, "against": against}


def _checkpoints_of(name: str, setup: PlayerSetup) -> dict[str, str]:
    """A run's checkpoints and its league's, as `RUN@STEP`. Nothing for any other policy."""
    folder = runs_folder(setup.runs_dir)
    if builtin_policy(name) or not (is_run(folder / name) or is_run(Path(name))):
        return {}
    own = find_run(name, folder).checkpoints
    paths = sorted(list_checkpoints(own / LEAGUE) + list_checkpoints(own), key=lambda p: p.name)
    return {f"{name}@{int(path.stem.removeprefix('step-'))}": str(path) for path in paths}
