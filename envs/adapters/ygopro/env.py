"""ygoenv's duels as a game of two seats."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from coachbox.configs.errors import ConfigError
from coachbox.configs.schemas.envs.ygopro import YGOPRO_ID, YGOPro
from coachbox.envs.adapters.failures import explained
from coachbox.envs.adapters.ygopro.board import Board
from coachbox.envs.adapters.ygopro.engine import (
    AbortError,
    DuelProcess,
    Moment,
    engine_for,
    name_of,
)
from coachbox.envs.adapters.ygopro.tables import TableMap
from coachbox.envs.core.host_env import Ending, HostEnv, HostStep
from coachbox.envs.core.spec import EnvSpec, Observations
from coachbox.envs.duel.cards.ydk import parse_ydke
from coachbox.envs.errors import EnvError
from coachbox.runlog.records.tabletop import Tabletop

_FIXED = {
    "task_id": YGOPRO_ID,
    "env_type": "gymnasium",
    "num_envs": 1,
    "play_mode": "self",
    "player": -1,
    "async_reset": False,
    "greedy_reward": False,  # Or a quick win would be worth up to 16.
    "oppo_info": True,  # Without it no card on the table has its number.
}
_PASSED_ON = ("max_options", "n_history_actions", "max_steps")
_ENV_KWARGS = ("timeout", "max_cards", "num_threads")
_WIN_REASONS = {1: "life points", -1: "deck-out"}


class YGOProEnv(HostEnv):
    """One duel at a time. It has no `greedy`, since ygoenv's own just takes the first option."""

    backend = "ygoenv"
    frames_per_second = 2.0

    def __init__(self, config: YGOPro, record_in: str | None = None) -> None:
        given: dict[str, Any] = config.env_kwargs
        for key, value in given.items():
            if key not in _ENV_KWARGS:
                raise ConfigError(f"env_kwargs.{key}: is set by coachbox, or unknown. Remove it.")
            if type(value) is not int or not (key != "num_threads") <= value <= 100_000:
                raise ConfigError(f"env_kwargs.{key}: should be a whole number from 1 to 100,000.")
        self._config, self._engine, self._record_in = config, engine_for(config), record_in
        self._options = _FIXED | given | {key: getattr(config, key) for key in _PASSED_ON}
        if record_in:  # ygoenv records only while it prints each move.
            self._options |= {"record": True, "verbose": True}
        self._tables = tables = TableMap(config, self._engine.passcodes)
        self._duel: DuelProcess | None = None
        actions = Discrete(config.max_options)
        self.spec = EnvSpec(1, tables.space, actions, seats=2, masked=True, tables=tables.tables)

    def reset(self, seed: int) -> Observations:
        self.close()
        seed = Random(int(seed)).getrandbits(30)
        dealer = Random(seed)
        first, second = (dealer.choice(decks) for decks in self._engine.decks)
        options = self._options | {"seed": seed, "deck1": name_of(first), "deck2": name_of(second)}
        names = [parse_ydke(link).name or "a link" for link in (first, second)]
        self._board = Board(self._engine.database, self._engine.passcodes, names)
        self._steps, self._duel = 0, DuelProcess(self._engine)
        self._ending: Ending | None = None
        self._stillborn: AbortError | None = None
        try:
            self._show(self._duel.start(options, self._record_in))
        except AbortError as error:  # An episode has at least one step, and that one reports it.
            self._stillborn = error
            self._show(Moment(self._tables.blank, 0, 1, 0, 0))
        return self._tables.observe(self._now.seen)

    def step(self, actions: NDArray[Any]) -> HostStep:
        chosen, mover, rewards = int(actions[0]), self._now.seat, np.zeros(2, np.float32)
        if self._ending or not self._duel or not 0 <= chosen < self._now.num_options:
            raise ValueError("an action is not among the legal options")  # ygoenv would not check.
        self._steps += 1
        self._board.note(chosen)
        try:
            if self._stillborn:
                raise self._stillborn
            after = self._duel.ask(chosen)
        except AbortError as error:
            self._ending = Ending("abort", fault=f"{self._board.culprit()}: {error}")
        else:
            if after.reward:
                rewards[mover], rewards[1 - mover] = after.reward, -after.reward
                # ygoenv reports its step limit as a win by life points.
                reason = _WIN_REASONS.get(after.win_reason, "other")
                self._ending = Ending(
                    reason if self._steps < self._config.max_steps else "step limit"
                )
            else:
                self._show(after)
        self._winner = int(rewards.argmax()) if rewards.any() else None
        won, aborted = self._winner is not None, bool(self._ending and self._ending.fault)
        seen = self._tables.observe(self._now.seen)
        return HostStep(seen, float(rewards[mover]), won, aborted, False, rewards)

    def legal_actions(self) -> NDArray[np.bool_]:
        return np.arange(self._config.max_options)[None] < self._now.num_options

    def seat(self) -> int:
        return self._now.seat

    def ending(self) -> Ending | None:
        return self._ending

    def step_info(self) -> Mapping[str, Any] | None:
        return self._ending and {"aborted": bool(self._ending.fault)}

    def tabletop(self, seat: int | None) -> Tabletop:
        if self._ending:
            return self._board.final(seat, self._winner, self._ending)
        return self._board.tabletop(seat)

    def close(self) -> None:
        if self._duel:
            self._duel.close()

    def _show(self, moment: Moment) -> None:
        self._now = moment
        self._board.show(moment)


def as_yrp(config: YGOPro, seed: int, actions: Sequence[NDArray[Any]]) -> bytes | None:
    """A duel as a replay for YGOPro. None if ygoenv aborts, which recording makes likelier."""
    with (
        explained(config, "could not be recorded"),
        TemporaryDirectory() as folder,
        closing(YGOProEnv(config, record_in=folder)) as env,
    ):
        env.reset(seed)
        if any(env.step(action).truncated for action in actions):
            return None
        if not env.ending():  # ygoenv completes a file only when its duel ends.
            raise EnvError(f"The duel with seed {seed} did not end when it was played again.")
        [file] = Path(folder, "replay").glob("*.yrp")
        return file.read_bytes()
