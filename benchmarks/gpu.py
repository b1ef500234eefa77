"""On a GPU: check each kind of run, race rejax and Stable-Baselines3, and learn an Atari game.

Environments whose extras are missing are named and skipped. `ppo_speed.py` says how to install the
peers, which need their CUDA builds here.
"""

import argparse
import os
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from ppo_speed import HERE, PEERS, RACES, run_race

from coachbox.runlog.storage.checkpoints import list_checkpoints, read_checkpoint
from common import conclude, summary

_LEAGUE = (
    "--set league_share=0.5 --set league_players=greedy --set league_games=2 "
    "--set league_snapshots=2 --set local_num_envs=64 --set num_steps=64"
)
_RATED = (
    "--set reward=preferences --set preferences.comparisons=10 "
    f"--set preferences.rater={shlex.quote(str(HERE / 'clip_raters.py'))}:by_reward"
)
CHECKS = {
    "a team": ("pistonball-ppo", None),
    "a recurrent agent": ("memory-ppo", None),
    "convolutions": ("navigation-ppo --set agent=simple_cnn_agent", None),
    "self-play": ("connect4-selfplay", None),
    "imitation": ("duel-selfplay --set imitation_updates=1 --set num_steps=32", None),
    "a league in JAX": (f"connect4-selfplay {_LEAGUE}", None),
    "a league in workers": (f"duel-selfplay --set init_from=null {_LEAGUE}", None),
    "preferences": (f"cartpole-ppo {_RATED}", None),
    "actor-learner": ("--env Pendulum-v1", None),
    "Atari": ("--env ALE/Pong-v5 --set max_steps=200", "ale_py"),
    "gymnax": ("--env gymnax:Breakout-MinAtar", "gymnax"),
    "JaxMARL": ("--env jaxmarl:SMAX_3m", "jaxmarl"),
    "Brax": ("--env brax:inverted_pendulum --set max_steps=100", "brax"),
    "Craftax": ("--env craftax:Craftax-Classic-Symbolic-v1", "craftax"),
}
REPEATED = ("actor-learner", "Atari")
_SHORT = "--device gpu --total-timesteps 16384 --set score_episodes=2 --set eval_episodes=2"
_LARGE = "--total-timesteps 20971520 --set local_num_envs=1024 --set num_steps=64"
_PONG = f"{RACES['Pong'].command} --total-timesteps 30720 --set num_env_workers=8"
GPU_RACES = {
    **{
        name: RACES[name]._replace(command=f"{RACES[name].command} {_LARGE}")
        for name in ("cartpole", "Breakout")
    },
    "Pong": RACES["Pong"]._replace(command=_PONG, target=2),
}


def trained(command: str, *, resumes: bool) -> bytes | None:
    """The checkpoint of a short run, or None if it fails to train, resume or play on the CPU."""
    with tempfile.TemporaryDirectory() as place:
        folder = Path(place)
        try:
            steps = summary(folder, "train", *shlex.split(f"{command} {_SHORT} --run-name run"))[
                "steps"
            ]
            state = read_checkpoint(list_checkpoints(folder / "runs/run/checkpoints")[0]).state
            if resumes:
                summary(folder, "resume", "run", "--set", f"total_timesteps={steps + 8192}")
                summary(folder, "eval", "run", "--episodes", "2")
        except subprocess.CalledProcessError:
            return None
    print(f"{command} has run", flush=True)
    return state


def sweeps(*flags: str) -> bool:
    """Whether a short sweep of four seeds finishes."""
    command = f"sweep cartpole-ppo --seeds 1-4 {_SHORT} --devices 0".split()
    with tempfile.TemporaryDirectory() as place:
        try:
            return bool(summary(Path(place), *command, *flags)["finished"] == 4)
        except subprocess.CalledProcessError:
            return False


def finds_rules() -> bool:
    """Whether `search` and `distill` finish a round, when they are told to take the GPU."""
    flags = ("--device", "gpu", "--set", "num_iterations=1", "--set", "gate_episodes=32")
    with tempfile.TemporaryDirectory() as place:
        folder = Path(place)
        try:
            summary(folder, "train", "pistonball-search", *flags)
            summary(folder, "train", "cartpole-ppo", *_SHORT.split(), "--run-name", "teacher")
            summary(folder, "distill", "teacher", *flags)
        except subprocess.CalledProcessError:
            return False
    return True


def checks() -> dict[str, bool]:
    """Each run has its own cache, so a repeat compiles anew."""
    commands = {}
    for name, (command, module) in CHECKS.items():
        if module and not find_spec(module):
            print(f"{name} is skipped, for want of {module}")
        else:
            commands[name] = command
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        rules = pool.submit(finds_rules)
        start = partial(pool.submit, trained)
        first = {name: start(command, resumes=True) for name, command in commands.items()}
        swept = {how: pool.submit(sweeps, *how.split()) for how in ("--jobs 2", "--vmap")}
        again = {name: start(commands[name], resumes=False) for name in REPEATED if name in first}
    return {
        **{f"{name} trains and resumes": bool(run.result()) for name, run in first.items()},
        "search and distill run": rules.result(),
        **{f"a sweep runs with {how}": sweep.result() for how, sweep in swept.items()},
        **{
            f"{name} repeats bit for bit": bool(
                run.result() and run.result() == first[name].result()
            )
            for name, run in again.items()
        },
    }


def atari() -> dict[str, bool]:
    """Breakout from its id alone."""
    command = "train --env ALE/Breakout-v5 --device gpu --total-timesteps 262144"
    with tempfile.TemporaryDirectory() as place:
        ended = summary(Path(place), *command.split(), "--set", "score_episodes=16")
    print(ended)
    return {"Breakout is learned from its id": ended["verdict"] == "better"}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parts = ["checks", *GPU_RACES, "atari"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--peers", default=str(PEERS), help="the peers' Python")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()

    targets: dict[str, bool] = {}
    for name in options.only:
        if name in GPU_RACES:
            targets |= run_race(name, GPU_RACES[name], options.peers, options.seeds, "gpu")
        else:
            targets |= checks() if name == "checks" else atari()
    conclude(targets)


if __name__ == "__main__":
    main()
