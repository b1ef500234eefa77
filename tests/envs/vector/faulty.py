"""An environment that does something bad when it is given action 1."""

import ctypes
import os
import subprocess
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete


class Faulty(gymnasium.Env):
    observation_space = Box(-np.inf, np.inf, (1,))
    action_space = Discrete(2)

    def __init__(self, fault="", child=False):
        self.fault = fault
        print("made")
        os.write(1, b"made natively\n")
        ids = [os.getpid(), os.getpgrp()]
        if child:
            ids.append(subprocess.Popen(["sleep", "600"]).pid)
        with Path("pids").open("a") as file:
            print(*ids, file=file)
        if fault == "start":
            os._exit(4)

    def reset(self, *, seed=None, options=None):
        return np.array([float("jax" in sys.modules)]), {}

    def step(self, action):
        fault = self.fault if action else ""
        if fault == "raise":
            raise ValueError("the wheel came off")  # raise
        if fault == "exit":
            os._exit(7)
        if fault == "quit":
            sys.exit("bye")  # quit
        if fault == "segfault":
            ctypes.string_at(0)  # segfault
        if fault == "fork and exit":
            os._exit(7) if os.fork() else time.sleep(600)
        if fault == "hang":
            Path("hanging").touch()
            while True:
                ctypes.PyDLL(None).sleep(600)  # hang
        reward = np.nan if fault == "reward" else 0.0
        return np.array([np.inf if fault == "observation" else 0.0]), reward, False, False, {}

    def close(self):
        Path("closed").touch()


class Noise(gymnasium.Env):
    """Large frames, from a generator that it builds anew at every reset."""

    observation_space = Box(0, 255, (300, 400, 3), np.uint8)
    action_space = Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.random = np.random.default_rng(seed)
        return self.step(0)[0], {}

    def step(self, action):
        return self.random.integers(256, size=(300, 400, 3), dtype=np.uint8), 0, False, action, {}
