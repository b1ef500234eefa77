"""What a `kill -9` costs a PPO run that is left to its defaults. It takes about 13 minutes.

python benchmarks/lost_work.py [ENV_ID [MINUTES]]
"""

import signal
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from coachbox.runlog import Follower, find_run
from common import COACHBOX, conclude, environment, summary


def main(env_id: str = "Acrobot-v1", minutes: str = "12") -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        config = folder / "plain.yaml"
        config.write_text(f"trainer: ppo\nenv_id: {env_id}\ntotal_timesteps: 1e10\n")
        command = [COACHBOX, "train", str(config), "--run-name", "r", "--no-tui"]
        process = subprocess.Popen(command, env=environment(folder), stdout=subprocess.DEVNULL)
        time.sleep(60 * float(minutes))
        process.send_signal(signal.SIGKILL)
        killed = time.time()
        process.wait()

        run = find_run("r", folder / "runs")
        before = list(Follower(run, replay=True).new_events())
        summary(folder, "resume", "r", "--max-time", "30s")
        [rewound] = [e for e in Follower(run, replay=True).new_events() if e.kind == "rewound"]

    reached = {0: before[0].time} | {e.step: e.time for e in before if e.kind == "metrics"}
    saves = [e for e in before if e.kind == "saved"]
    lost = killed - reached[rewound.step]
    # A kill just before a checkpoint loses all that came after the step of the one before.
    moments = [(0, before[0].time), *((e.step, e.time) for e in saves), (None, killed)]
    worst = max(then - reached[step] for (step, _), (_, then) in pairwise(moments))
    print(f"Killed at step {max(reached):,}, and resumed from {rewound.step:,}")
    print(f"{lost:.0f} s lost; at the worst moment it would have been {worst:.0f} s")
    conclude({"at most five minutes are lost, whenever the kill comes": worst <= 300})


if __name__ == "__main__":
    main(*sys.argv[1:])
