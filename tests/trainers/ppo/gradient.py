"""`python gradient.py SETTINGS OUT` saves the gradient of a run's first update, on its devices."""

import json
import sys
from contextlib import closing

import numpy as np

from coachbox.configs import PPOConfig
from coachbox.configs.cluster import membership
from coachbox.trainers.ppo.distributed.cluster import join
from coachbox.trainers.ppo.loops.startup import open_loop, start_devices
from coachbox.trainers.ppo.state import random_state

config = PPOConfig(**json.loads(sys.argv[1]))
if config.num_processes > 1:
    join(membership(config.num_processes))
start_devices(config, print)
with closing(open_loop(config, lambda: None)) as loop:
    state, _ = loop.advance(
        loop.start(random_state(config, loop.env), lambda: None), range(1), config
    )
    # Adam's step would hide a wrong scale, but its first moment is a tenth of the gradient itself.
    moment = state.opt_state[1].mu
    np.savez(
        sys.argv[2],
        gradient=10 * np.asarray(moment),
        devices=len(moment.sharding.device_set),
        gathers="all-gather" in loop._program.as_text(),
    )
