"""The duel as an environment: dealt decks, pages of options, rewards and a limit on steps."""

from collections import Counter
from collections.abc import Sequence
from math import tanh
from random import Random
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from coachbox.configs.schemas.envs.duel import Duel
from coachbox.envs.core.host_env import Ending, HostEnv, HostStep
from coachbox.envs.core.spec import EnvSpec, Observations
from coachbox.envs.duel import tabletop
from coachbox.envs.duel.cards.decks import Deck
from coachbox.envs.duel.effects.base import strength
from coachbox.envs.duel.greedy.player import greedy_scores
from coachbox.envs.duel.observations import TABLES, Observer
from coachbox.envs.duel.rules.engine import Engine
from coachbox.envs.duel.rules.options import Option
from coachbox.envs.duel.rules.state import Table
from coachbox.runlog.records.tabletop import TableLogEntry, Tabletop

_CARD_WORTH, _MONSTER_WORTH = 500, 700
"""In life points, the worth of a card in the hand or back row, and of a monster before its ATK."""
_LEAD_SCALE = 14_000
_LEAD_GRAIN = 1024
"""Leads are multiples of 1 / this, which add up exactly, so shaped rewards sum to the result."""
_PLAIN_SHARE = 0.1
"""Of training's duels, those that ignore `resign_at` and `even_decks`, to practise finishing."""


class DuelHost(HostEnv):
    """Action `i` takes option `i` of the page. The winner gets 1 and the loser -1.

    Pages turn only forward, or a player who is losing could turn them until the duel is cut off.
    """

    backend = "coachbox"
    frames_per_second = 2.0
    engine: Engine

    def __init__(self, config: Duel) -> None:
        self._config, self._auto_pass, self._resign_at = config, 0.0, 1.0
        self._wins: Counter[tuple[Deck, Deck]] | None = None
        """With `even_decks`, how often the first of two decks has beaten the second."""
        self._observer = Observer(config.max_options, config.n_history_actions)
        actions = Discrete(config.max_options)
        self.spec = EnvSpec(1, self._observer.space, actions, seats=2, masked=True, tables=TABLES)
        self._masks = np.tri(config.max_options + 1, config.max_options, -1, bool)[:, None]

    def begin_training(self) -> None:
        self._auto_pass, self._resign_at = self._config.auto_pass, self._config.resign_at
        self._wins = Counter() if self._config.even_decks else None

    def reset(self, seed: int) -> Observations:
        config = self._config
        self._chance = dealer = Random(int(seed))
        shortcuts = self._resign_at < 1 or self._wins is not None
        self._is_plain = not shortcuts or dealer.random() < _PLAIN_SHARE
        self.decks = self._deal_decks()
        first, second = (deck.passcodes for deck in self.decks)
        self.engine = Engine(first, second, dealer.getrandbits(64) if config.shuffle else None)
        self._steps = self._page_start = self._seat = 0
        self._paid = self._payment = 0.0
        return self._next_page()

    def step(self, actions: NDArray[Any]) -> HostStep:
        engine, mover, index = self.engine, self._seat, int(actions[0])
        if self.ending():
            raise ValueError("the duel is over")
        if not 0 <= index < len(self.page):
            raise ValueError(f"action {index} is not legal now")
        if self.page[index] is None:
            self._page_start += index
        else:
            engine.play(self._page_start + index)
            self._page_start = 0
            while self._auto_pass and engine.is_idle() and self._chance.random() < self._auto_pass:
                engine.play(len(engine.options) - 1)
        self._steps += 1
        shaping = self._config.reward_shaping
        ahead = lead(engine.table) if shaping or self._resign_at < 1 else 0.0
        if not self._is_plain and engine.winner is None and abs(ahead) > self._resign_at:
            engine.resign(int(ahead > 0))
        if engine.winner is not None and self._wins is not None:
            self._wins[self.decks[engine.winner], self.decks[1 - engine.winner]] += 1
        won = engine.winner is not None
        cut_off = not won and self._steps >= self._config.max_steps
        result = 0.0 if engine.winner is None else (1.0, -1.0)[engine.winner]
        due = result if won or cut_off else round(_LEAD_GRAIN * shaping * ahead) / _LEAD_GRAIN
        self._payment, self._paid = due - self._paid, due
        rewards = np.array([result, 0 - result], np.float32)
        return HostStep(self._next_page(), float(rewards[mover]), won, cut_off, False, rewards)

    def shaped_rewards(self) -> NDArray[np.float32] | None:
        if not self._config.reward_shaping:
            return None
        return np.array([self._payment, 0 - self._payment], np.float32)

    def observe(self, seat: int) -> dict[str, NDArray[np.uint8]]:
        """What a player sees now. Only the one who is to move is shown options."""
        asked = self.engine.decision if seat == self._seat else None
        return self._observer.observe(self.engine.table, seat, asked, self.page if asked else ())

    def legal_actions(self) -> NDArray[np.bool_]:
        legal: NDArray[np.bool_] = self._masks[len(self.page)].copy()
        return legal

    def seat(self) -> int:
        return self._seat

    def action_scores(self) -> NDArray[np.float64]:
        row = np.full((1, self._config.max_options), -np.inf)
        if decision := self.engine.decision:
            scores = greedy_scores(self.engine.table, decision)[self._page_start :]
            last = len(self.page) - 1
            row[0, : last + 1] = [*scores[:last], max(scores[last:])]
        return row

    def ending(self) -> Ending | None:
        if self.engine.ending or self._steps >= self._config.max_steps:
            return Ending(self.engine.ending or "step limit", self.engine.table.turn)
        return None

    def overview(self) -> dict[str, float]:
        table = self.engine.table
        return {"turn": table.turn, **{f"life {n}": s.life for n, s in enumerate(table.sides)}}

    def tabletop(self, seat: int | None) -> Tabletop:
        table, ending = self.engine.table, self.ending()
        asked = None if ending or seat not in (None, self._seat) else self.engine.decision
        options = asked.options[self._page_start :] if asked else ()
        first, second = (tabletop.half_of(table, n, seat, self.decks[n].name) for n in (0, 1))
        return Tabletop(
            halves=(first, second),
            turn=table.turn,
            turn_seat=table.turn_player,
            phase=table.phase,
            chain=tuple(link.card.facts.name for link in table.chain),
            log=tuple(
                TableLogEntry(turn=one.turn, seat=one.player, text=one.words(seat))
                for one in table.history
            ),
            to_move=asked.player if asked else None,
            prompt=asked.prompt if asked else "",
            choices=tuple(
                tabletop.choice_of(option, self._seat, self._actions_for(index, len(options)))
                for index, option in enumerate(options)
            ),
            winner=self.engine.winner,
            ending=ending.reason if ending else "",
        )

    def _deal_decks(self) -> tuple[Deck, Deck]:
        """With `even_decks`, a pair is kept with a chance of 4p(1 - p), where p is a win rate."""
        while True:
            first, second = (self._chance.choice(self._config.decks_of(seat)) for seat in (0, 1))
            if self._is_plain or self._wins is None:
                return first, second
            wins, losses = self._wins[first, second] + 0.5, self._wins[second, first] + 0.5
            if self._chance.random() < 4 * wins * losses / (wins + losses) ** 2:
                return first, second

    def _next_page(self) -> Observations:
        size, options = self._config.max_options, self.engine.options[self._page_start :]
        self.page: Sequence[Option | None] = (
            options if len(options) <= size else [*options[: size - 1], None]
        )
        if self.engine.decision:
            self._seat = self.engine.decision.player
        return self.observe(self._seat)

    def _actions_for(self, index: int, count: int) -> list[int]:
        """The actions that turn to the page of option `index` out of `count`, and then take it."""
        last = self._config.max_options - 1
        if index < last or count <= last + 1:
            return [index]
        return [last, *self._actions_for(index - last, count - last)]


def lead(table: Table) -> float:
    """How far the first player is ahead, from -1 to 1, to shape rewards."""
    points = [side.life + _CARD_WORTH * len(side.hand + side.back_row) for side in table.sides]
    for monster in table.monsters:
        attack, defence = strength(table, monster)
        points[monster.controller] += _MONSTER_WORTH + max(attack, defence * 2 // 3)
    return tanh((points[0] - points[1]) / _LEAD_SCALE)
