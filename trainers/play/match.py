"""One seeded episode after another between the same players, with their tally and records."""

from dataclasses import replace
from itertools import count
from pathlib import Path
from statistics import fmean
from typing import Any

from numpy.typing import NDArray

from coachbox.configs import EnvConfig
from coachbox.envs import HostEnv
from coachbox.runlog.storage.atomic import write_atomically
from coachbox.trainers.evaluation.episode_stats import Tally
from coachbox.trainers.evaluation.episodes import MAX_STEPS, LiveEpisode
from coachbox.trainers.evaluation.folders import record_path
from coachbox.trainers.evaluation.recordings import as_record
from coachbox.trainers.play.reel import EpisodeReel
from coachbox.trainers.policies import Episode
from coachbox.trainers.policies.players import Player


class Match:
    """The person, or else `agent`, is each episode's first policy. `rival` has the other seats."""

    def __init__(
        self,
        env: HostEnv,
        config: EnvConfig,
        agent: Player,
        rival: Player,
        seed: int,
        *,
        human: bool,
        record: Path | None = None,
    ) -> None:
        self.spec = spec = env.spec
        self.env_name = config.env_id
        self.agent_name = agent.name
        self.human = human
        self.game = spec.seats > 1
        self.records: list[Path] = []
        self._env, self._config, self._folder = env, config, record
        self._first_name, self._rival_name = "you" if human else agent.name, rival.name
        self._agent, self._rival = agent.source.create(spec), rival.source.create(spec)
        self._next_seed = seed
        self._finished: list[Episode] = []
        self._unfinished: Episode | None = None

    @property
    def tally(self) -> str:
        """The finished episodes in a few words."""
        if not (finished := self._finished):
            return ""
        if self.game:
            games = Tally.of(finished)
            return f"{games.wins} won, {games.draws} drawn, {games.losses} lost"
        mean = fmean(episode.total_return for episode in finished)
        won = f"{sum(one.success for one in finished)} won, " if self.spec.has_goal else ""
        return f"{len(finished)} played, {won}mean return {mean:z.2f}"

    def abandon(self) -> None:
        """Record what there is of an episode that a person leaves before its end."""
        episode, self._unfinished = self._unfinished, None
        if episode and self.human:
            self._record(replace(episode, cut_off=True))

    def next_reel(self) -> EpisodeReel:
        """The next episode, played to its end with no person in it."""
        self._begin()
        while not self._live.over:
            self._take(self._policy_actions())
        reel = EpisodeReel(
            self._env, self._live.episode, self._players(), "The episode", drawn=True
        )
        reel.remark = f"{self.agent_name}: {self.tally}."
        return reel

    def _begin(self) -> None:
        self.abandon()
        self._live = LiveEpisode(self._env, self._config, self._next_seed, MAX_STEPS)
        self._next_seed += 1

    def _person_moves(self) -> bool:
        return self.human and self._live.first_policy_moves and not self._live.over

    def _policy_actions(self) -> NDArray[Any]:
        policy = self._agent if self._live.first_policy_moves else self._rival
        actions: NDArray[Any] = policy.act([self._live.turn])[0]
        return actions

    def _take(self, actions: NDArray[Any]) -> float:
        live = self._live
        reward = live.step(actions)
        self._unfinished = None if live.over else live.episode
        if live.over:
            self._finished.append(replace(live.episode, actions=[]))
            self._record(live.episode)
        return reward

    def _players(self) -> list[str]:
        """By seat."""
        first = self._live.episode.seat
        seats = range(self.spec.seats)
        return [self._first_name if seat == first else self._rival_name for seat in seats]

    def _seating(self) -> str:
        if not self.game:
            return "" if self.human else f"played by {self.agent_name}"
        seat = self._live.episode.seat
        return f"{self._first_name} in seat {seat} against {self._rival_name}"

    def _record(self, episode: Episode) -> None:
        if self._folder is None:
            return
        # Every sitting starts from the same seed, and none may write over another's game.
        paths = (record_path(self._folder, episode.seed, number) for number in count(1))
        path = next(path for path in paths if not path.exists())
        write_atomically(path, as_record(episode, (self._first_name, self._rival_name)))
        self.records.append(path)
