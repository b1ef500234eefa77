"""Episodes that go forward a move at a time, at the word of a person or a screen."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from coachbox.cli.observation_text import observation_lines
from coachbox.cli.play_actions import dials_of, options_of
from coachbox.cli.players import Player
from coachbox.configs import EnvConfig
from coachbox.envs import HostEnv
from coachbox.runlog.narration import short_number
from coachbox.trainers.policies import Episode, Tally
from coachbox.trainers.policies.episodes import MAX_STEPS, LiveEpisode, blaming

if TYPE_CHECKING:
    from coachbox.tui.play_session import Dial, Moment, Option, Picture

_PICTURE_SIDE = 480
"""More than a terminal has cells for."""


class Session:
    """The person, or else `agent`, is each episode's first policy. `rival` has the other seats.

    Where a person steers one of a team, `agent` plays the rest.
    """

    def __init__(
        self,
        env: HostEnv,
        config: EnvConfig,
        agent: Player,
        rival: Player,
        seed: int,
        *,
        human: bool,
        drawn: bool,
    ) -> None:
        self.spec = spec = env.spec
        self.env_name = config.env_id
        self.agent_name = agent.name
        self.human = human
        self.game = spec.seats > 1
        self.steps_per_second = env.frames_per_second
        self.team: Sequence[str] = (
            spec.briefing.agent_names
            if spec.briefing
            else [f"agent {index}" for index in range(spec.num_agents)]
        )
        self.options: Sequence[Option] = options_of(spec)
        self.dials: Sequence[Dial] = dials_of(spec)
        self._env, self._config, self._drawn = env, config, drawn
        self._first_name, self._rival_name = "you" if human else agent.name, rival.name
        self._agent, self._rival = agent.source.create(spec), rival.source.create(spec)
        self._next_seed = seed
        self._finished: list[Episode] = []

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
        return f"{len(finished)} played, {won}mean return {mean:.2f}"

    def start(self) -> "Moment":
        self._live = LiveEpisode(self._env, self._config, self._next_seed, MAX_STEPS)
        self._next_seed += 1
        self._reward, self._last_move, self._member, self._seen = 0.0, "", 0, None
        return self._moment()

    def move(self, action: Sequence[float], member: int | None = None) -> "Moment":
        agents = self.spec.num_agents
        actions = np.tile(np.asarray(action, float), (agents, 1))
        steered = np.full(agents, True) if member is None else np.arange(agents) == member
        if agents > 1:
            if (legal := self._env.legal_actions()) is not None:
                steered &= legal[:, int(action[0])]
            # It is asked at every step, so that a memory of its own stays whole.
            theirs = self._agent.act([self._live.turn])[0].reshape(actions.shape)
            actions = np.where(steered[:, None], actions, theirs)
        self._member = member or 0
        self._step(actions, "you")
        return self._moment()

    def advance(self, steps: int = 1) -> "Moment":
        live = self._live
        for _ in range(steps):
            if live.over or self._person_moves():
                break
            if live.first_policy_moves:
                self._step(self._agent.act([live.turn])[0], self.agent_name)
            else:
                self._step(self._rival.act([live.turn])[0], self._rival_name)
        return self._moment()

    def _person_moves(self) -> bool:
        return self.human and self._live.first_policy_moves and not self._live.over

    def _step(self, actions: NDArray[Any], mover: str) -> None:
        live = self._live
        self._reward = live.step(actions)
        taken = live.episode.actions[-1]
        if self.human or len(taken) == 1:
            numbers = taken[self._member].reshape(-1).tolist()
            named = (option["label"] for option in self.options if option["action"] == numbers)
            words = next(named, " ".join(map(short_number, numbers)))
            self._last_move = f"{mover} played {words}" if self.game else words
        if live.over:
            self._finished.append(replace(live.episode, actions=[]))

    def _moment(self) -> "Moment":
        live, env, episode = self._live, self._env, self._live.episode
        # A person must not see what only their opponent is shown.
        if self._person_moves() or not (self.human and self.game):
            self._seen = live.turn.observations
        with blaming(episode):
            scene = env.scene() if self._drawn else None
            picture = _as_picture(env.render()) if self._drawn and not scene else None
            legal = env.legal_actions() if self._person_moves() else None
            overview = {name: float(value) for name, value in env.overview().items()}
        bare = not (scene or picture or self._seen is None)
        result, went_well = self._result() if live.over else ("", None)
        return {
            "seed": episode.seed,
            "step": len(episode.actions),
            "reward": self._reward,
            "total_return": episode.total_return,
            "waiting_for": None if live.over else "person" if self._person_moves() else "agent",
            "legal": None if legal is None else legal.tolist(),
            "scene": scene,
            "picture": picture,
            "numbers": observation_lines(self._seen, self.spec, self._member) if bare else [],
            "overview": overview,
            "last_move": self._last_move,
            "seating": self._seating(),
            "result": result,
            "went_well": went_well,
            "tally": self.tally,
        }

    def _seating(self) -> str:
        if not self.game:
            return "" if self.human else f"played by {self.agent_name}"
        seat = self._live.episode.seat
        return f"{self._first_name} in seat {seat} against {self._rival_name}"

    def _result(self) -> tuple[str, bool | None]:
        episode = self._live.episode
        if episode.cut_off:
            return "cut off", None
        if episode.result == "draw":
            return "a draw", None
        if episode.result:
            won = episode.result == "win"
            return f"{self._first_name} {'won' if won else 'lost'}", won
        if episode.has_goal:
            return "goal reached" if episode.success else "goal not reached", episode.success
        return "ended", None


def _as_picture(image: NDArray[np.uint8] | None) -> "Picture | None":
    if image is None:
        return None
    stride = math.ceil(max(image.shape[:2]) / _PICTURE_SIDE)
    small = np.asarray(image[::stride, ::stride, :3], np.uint8)
    return {"width": small.shape[1], "height": small.shape[0], "pixels": small.tobytes()}
