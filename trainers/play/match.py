"""A series of episodes between the same players, with their results and records."""

from dataclasses import KW_ONLY, dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from coachbox.configs import EnvConfig
from coachbox.envs import HostEnv
from coachbox.runlog.storage.atomic import write_atomically
from coachbox.trainers.evaluation.episode_stats import evaluate
from coachbox.trainers.evaluation.episodes import MAX_STEPS, Episode, LiveEpisode
from coachbox.trainers.evaluation.recordings import as_record, record_path
from coachbox.trainers.play.playback import EpisodePlayback
from coachbox.trainers.policies.players import Player


@dataclass
class Match:
    """Plays episodes one move at a time, from `seed` upward.

    Each episode's first policy is the person if `human`, and else `agent`. `rival` has the other
    seats. Scenes and pictures are made only if `drawn`.
    """

    env: HostEnv
    config: EnvConfig
    agent: Player
    rival: Player
    seed: int
    _: KW_ONLY
    human: bool
    drawn: bool = True
    record: Path | None = None

    def __post_init__(self) -> None:
        self.spec = spec = self.env.spec
        self.env_name, self.agent_name = self.config.env_id, self.agent.name
        self.first_name = "you" if self.human else self.agent.name
        self.game = spec.seats > 1
        self.records: list[Path] = []
        self._agent, self._rival = self.agent.source.create(spec), self.rival.source.create(spec)
        self._seeds = count(self.seed)
        self._finished: list[Episode] = []
        self._unfinished: Episode | None = None

    @property
    def summary(self) -> str:
        """The results of the finished episodes in a few words."""
        if not (finished := [one for one in self._finished if not one.fault]):
            return ""
        result = evaluate(finished)
        if games := result.games:
            return f"{games.wins} won, {games.draws} drawn, {games.losses} lost"
        won = f"{sum(one.success for one in finished)} won, " if self.spec.has_goal else ""
        return f"{len(finished)} played, {won}mean return {result.mean_return:z.2f}"

    def abandon(self) -> None:
        """Record what there is of an episode that a person leaves before its end."""
        episode, self._unfinished = self._unfinished, None
        if episode and self.human:
            self._record(replace(episode, cut_off=True))

    def next_playback(self) -> EpisodePlayback:
        """Play the next episode without a person, and return it to be stepped through."""
        self._begin()
        while not self._live.over:
            self._take(self._policy_actions())
        playback = EpisodePlayback(
            self.env, self._live.episode, self._players(), "The episode", drawn=True
        )
        playback.remark = f"{self.agent_name}: {self.summary}."
        return playback

    def _begin(self) -> None:
        self.abandon()
        self._live = LiveEpisode(self.env, self.config, next(self._seeds), MAX_STEPS)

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
        """The players' names, by seat."""
        first = self._live.episode.seat
        seats = range(self.spec.seats)
        return [self.first_name if seat == first else self.rival.name for seat in seats]

    def _record(self, episode: Episode) -> None:
        if self.record is None:
            return
        # Every `play` command starts from the same seed, and must not overwrite an earlier record.
        paths = (record_path(self.record, episode.seed, number) for number in count(1))
        path = next(path for path in paths if not path.exists())
        write_atomically(path, as_record(episode, (self.first_name, self.rival.name)))
        self.records.append(path)
