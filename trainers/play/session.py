"""Episodes that go forward a move at a time, at the word of a person or a screen."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coachbox.configs import EnvConfig
from coachbox.envs import HostEnv
from coachbox.runlog.records.play import ActionOption, Dial, Moment
from coachbox.trainers.evaluation.episodes import blaming
from coachbox.trainers.play.actions import dials_of, options_of
from coachbox.trainers.play.frames import action_words, moment_of, result_of
from coachbox.trainers.play.match import Match
from coachbox.trainers.policies.players import Player


class Session(Match):
    """Where a person steers one of a team, `agent` plays the rest."""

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
        record: Path | None = None,
    ) -> None:
        super().__init__(env, config, agent, rival, seed, human=human, record=record)
        spec = env.spec
        self.steps_per_second = env.frames_per_second
        self.team: Sequence[str] = (
            spec.briefing.agent_names
            if spec.briefing
            else [f"agent {index}" for index in range(spec.num_agents)]
        )
        self.options: Sequence[ActionOption] = options_of(spec)
        self.dials: Sequence[Dial] = dials_of(spec)
        self._drawn = drawn

    def start(self) -> Moment:
        self._begin()
        self._reward, self._last_move, self._member, self._seen = 0.0, "", 0, None
        return self._moment()

    def move(self, action: Sequence[float], member: int | None = None) -> Moment:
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

    def advance(self, steps: int = 1) -> Moment:
        live = self._live
        for _ in range(steps):
            if live.over or self._person_moves():
                break
            mover = self.agent_name if live.first_policy_moves else self._rival_name
            self._step(self._policy_actions(), mover)
        return self._moment()

    def _step(self, actions: NDArray[Any], mover: str) -> None:
        self._reward = self._take(actions)
        taken = self._live.episode.actions[-1]
        if self.human or len(taken) == 1:
            words = action_words(taken[self._member], self.options)
            self._last_move = f"{mover} played {words}" if self.game else words

    def _moment(self) -> Moment:
        live = self._live
        # A person must not see what only their opponent is shown.
        if self._person_moves() or not (self.human and self.game):
            self._seen = live.turn.observations
        moment = moment_of(live, self._seen, self._member, drawn=self._drawn)
        if self._person_moves():
            with blaming(live.episode):
                legal = self._env.legal_actions()
            moment["waiting_for"] = "person"
            moment["legal"] = None if legal is None else legal.tolist()
        if live.over:
            moment["result"], moment["went_well"] = result_of(live.episode, self._first_name)
        moment["reward"], moment["last_move"] = self._reward, self._last_move
        moment["seating"], moment["tally"] = self._seating(), self.tally
        return moment
