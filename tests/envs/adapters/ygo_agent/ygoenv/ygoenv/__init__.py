"""A stand-in for ygo-agent's ygoenv: its interface, strictly, around a toy game.

Each option is a card in the hand, which stays on the field and hits the opponent for its ATK. A
player moves twice in a turn. The last option hurts the player who takes it.

As in the real one, a die roll aborts the process, a timeout is reported as a win, cards on the
table have numbers only with `oppo_info`, and that shows hidden cards too, beside a mask
that at times reveals them.
"""

import ctypes
import json
import os
import time
from pathlib import Path

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete

from ygoenv import ygopro

DEFAULTS = {
    "num_envs": 1,
    "num_threads": 0,
    "seed": 42,
    "deck1": "OldSchool",
    "deck2": "OldSchool",
    "player": -1,
    "play_mode": "bot",
    "verbose": False,
    "max_options": 16,
    "max_cards": 80,
    "n_history_actions": 16,
    "record": False,
    "async_reset": False,
    "greedy_reward": True,
    "timeout": 600,
    "oppo_info": False,
    "max_steps": 1000,
}
LAST_TURN = 4
DICE = 74137509
ENDLESS, UNSHOWABLE = 1, 2
"""Passcodes of no real card: one hangs when it is played, and one aborts when it is offered."""


def make(task_id, env_type, **given):
    assert (task_id, env_type) == ("YGOPro-v1", "gymnasium")
    for key, value in given.items():
        assert type(value) is type(DEFAULTS[key]), key
    config = DEFAULTS | given
    assert config["play_mode"] == "self", "the stand-in has no bots"
    assert 0 <= config["seed"] + config["num_envs"] < 2**31
    assert not config["record"] or (config["verbose"] and config["num_envs"] == 1)
    return Pool(config)


class Pool:
    def __init__(self, config):
        self.duels = [Duel(config, place) for place in range(config["num_envs"])]
        boxes = {key: Box(0, 255, shape, np.uint8) for key, shape in shapes(config).items()}
        self.observation_space = Dict(boxes)
        self.action_space = Discrete(config["max_options"])

    def reset(self, env_id=None):
        assert env_id is None or (env_id.dtype == np.int32 and env_id.ndim == 1)
        duels = self.duels if env_id is None else [self.duels[place] for place in env_id]
        for duel in duels:
            duel.reset()
        return report(duels)

    def step(self, action):
        assert action.shape == (len(self.duels),)
        assert action.dtype.kind == "i"
        for duel, chosen in zip(self.duels, action, strict=True):
            duel.reset() if duel.done else duel.step(int(chosen))
        seen, info = report(self.duels)
        reward = np.float32([duel.reward for duel in self.duels])
        done = np.array([duel.done for duel in self.duels])
        return seen, reward, done, np.zeros_like(done), info


def shapes(config):
    return {
        "cards_": (2 * config["max_cards"], 41),
        "global_": (23,),
        "actions_": (config["max_options"], 12),
        "h_actions_": (config["n_history_actions"], 14),
        "mask_": (2 * config["max_cards"], 14),
    }


def report(duels):
    each = [duel.observe() for duel in duels]
    names = ("env_id", "to_play", "num_options", "win_reason")
    info = {name: np.int32([getattr(duel, name) for duel in duels]) for name in names}
    return {key: np.stack([one[key] for one in each]) for key in each[0]}, info


def attack(passcode):
    return ygopro.attacks[passcode]


def throw(what):
    os.write(2, b"terminate called after throwing an instance of 'std::runtime_error'\n")
    os.write(2, f"  what():  {what}\n".encode())
    os.abort()


class Duel:
    def __init__(self, config, env_id):
        self.config, self.env_id, self.done = config, env_id, True
        self.chance = np.random.default_rng(config["seed"] + env_id)

    def reset(self):
        self.decks = [ygopro.decks[self.config[key]] for key in ("deck1", "deck2")]
        self.life, self.moves, self.past = [8000, 8000], [], ([], [])
        self.done, self.reward, self.win_reason = False, 0.0, 0
        if self.config["record"]:
            self.replay = Path(f"replay/a2024-01-01 00-00-00 {self.config['seed'] % 10000:04}.yrp")
            self.replay.write_bytes(b"")
        self.offer()

    def offer(self):
        self.to_play = len(self.moves) // 2 % 2
        self.hand = self.chance.choice(self.decks[self.to_play], self.chance.integers(2, 7))
        if UNSHOWABLE in self.hand:
            throw("[system_string_to_id] cannot find id: 1214")
        self.num_options = min(len(self.hand), self.config["max_options"])

    def step(self, chosen):
        assert 0 <= chosen < self.num_options
        mover = self.to_play
        if self.hand[chosen] == DICE:
            throw("Unknown message toss_dice, length 4, dp 1")
        if self.hand[chosen] == ENDLESS:
            time.sleep(self.config["timeout"])
            self.end(mover, mover, reason=1)
            return
        if self.config["verbose"]:
            ctypes.CDLL(None).puts(b"A player chose.")
        self.life[mover if chosen == len(self.hand) - 1 else 1 - mover] -= attack(self.hand[chosen])
        self.past[mover].insert(0, self.hand[chosen])
        self.moves.append(chosen)
        self.offer()
        if min(self.life) <= 0 or len(self.moves) == self.config["max_steps"]:
            self.end(0 if self.life[0] > self.life[1] else 1, mover, reason=1)
        elif len(self.moves) == 2 * LAST_TURN:
            self.end(0, mover, reason=-1)

    def end(self, winner, mover, reason):
        self.done, self.win_reason, self.num_options = True, reason, 1
        self.reward = (1 if winner == mover else -1) * (4 if self.config["greedy_reward"] else 1)
        if self.config["record"]:
            told = {"moves": self.moves, "winner": winner}
            self.replay.write_bytes(b"yrp1" + json.dumps(told).encode())

    def observe(self):
        seen = {key: np.zeros(shape, np.uint8) for key, shape in shapes(self.config).items()}
        if self.done:
            seen["global_"][22] = 1
            return seen
        me = self.to_play
        life = (*divmod(self.life[me], 256), *divmod(self.life[1 - me], 256))
        seen["global_"][:8] = *life, len(self.moves) // 2 + 1, 2, me == 0, 1
        cards = [(0, 2, 0, passcode) for passcode in self.hand]
        cards += [(0, 3, place, one) for place, one in enumerate(self.past[me][::-1], 1)]
        cards += [(1, 2, 0, passcode) for passcode in self.decks[1 - me][:3]]
        cards += [(1, 3, place, one) for place, one in enumerate(self.past[1 - me][::-1], 1)]
        for at, (theirs, zone, place, passcode) in enumerate(cards):
            row, hidden = seen["cards_"][at], theirs and zone == 2
            number = divmod(ygopro.numbers[passcode], 256)
            row[2:5] = zone, place, theirs
            if self.config["oppo_info"] or not hidden:
                row[5], row[12:14], row[16] = (
                    7 if zone == 2 else 1,
                    divmod(attack(passcode), 256),
                    1,
                )
            if self.config["oppo_info"]:
                row[:2], seen["mask_"][at] = number, not hidden or len(self.moves) == 1
                seen["mask_"][at, 0] = 0
                seen["mask_"][at, [1, 3]] = 1
            if at < self.num_options:
                seen["actions_"][at, :5] = at + 1, *number, 1, 8
        for row, passcode in zip(seen["h_actions_"], self.past[me], strict=False):
            row[1:5] = *divmod(ygopro.numbers[passcode], 256), 1, 8
        if self.past[me]:  # A forced pick of a hidden card, which the real one names.
            seen["h_actions_"][-1, 1:4] = *divmod(ygopro.numbers[self.decks[1 - me][0]], 256), 3
        return seen
