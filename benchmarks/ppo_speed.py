"""PPO's speed beside rejax, SBX and Stable-Baselines3, in turn and on the same settings.

The peers need other versions of some libraries, so they have an environment of their own:

    python3 -m venv build/peers && build/peers/bin/pip install -r benchmarks/peers.txt
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from common import conclude, curve, summary

HERE = Path(__file__).parent
PEERS = HERE.parent / "build/peers/bin/python"
Result = dict[str, float]


class Race(NamedTuple):
    command: str
    """Ours. The peers get the settings that its run stores."""
    their_id: str
    peers: tuple[str, ...]
    target: float
    """Our speed as a multiple of the fastest peer's."""
    is_scored: bool = True


_BASELINES = ("sbx", "stable_baselines3")
# rejax has a constant rate, clips the value loss and samples when it is scored.
_BREAKOUT = (
    "--env gymnax:Breakout-MinAtar --total-timesteps 524288 --set local_num_envs=64 "
    "--set num_steps=64 --set anneal_lr=false --set clip_vloss=true --set eval_temperature=1"
)
_NARROW = "--set agent.actor_layers=[64,64] --set agent.critic_layers=[64,64]"
_PONG = "--env ALE/Pong-v5 --set local_num_envs=8 --set num_steps=128"  # As a long run has them.
RACES = {
    "cartpole": Race("cartpole-ppo", "CartPole-v1", ("rejax",), 1.25),
    "CartPole": Race("cartpole-ppo --set env_id=CartPole-v1", "CartPole-v1", _BASELINES[1:], 2),
    "Breakout": Race(_BREAKOUT, "Breakout-MinAtar", ("rejax",), 1.5),
    "Breakout-64": Race(f"{_BREAKOUT} {_NARROW}", "Breakout-MinAtar", ("rejax",), 1.5),
    **{
        name: Race(
            # The rollouts of a run of a million steps.
            f"--env {env_id} --total-timesteps {steps} --set local_num_envs=16 --set num_steps=256",
            env_id,
            _BASELINES,
            target,
        )
        for name, env_id, steps, target in [
            ("LunarLander", "LunarLander-v3", 74 * 4096, 2.5),
            ("Hopper", "Hopper-v5", 37 * 4096, 2),
        ]
    },
    "Pong": Race(
        f"{_PONG} --total-timesteps 20480 --set num_env_workers=2",
        "ALE/Pong-v5",
        _BASELINES[1:],
        1,
        is_scored=False,
    ),
}


def run_ours(race: Race, seed: int, device: str) -> tuple[Result, dict[str, Any]]:
    """The result and the settings. The pace includes logging and checkpoints."""
    with tempfile.TemporaryDirectory() as name:
        folder, began = Path(name), time.time()
        flags = ("--seed", str(seed), "--device", device, "--run-name", "run")
        flags += ("--set", "eval_interval=100000")  # The peers make none while they are timed.
        flags += ("--set", f"score_episodes={16 if race.is_scored else 1}")
        ended = summary(folder, "train", *race.command.split(), *flags)
        result = {
            "steps_per_second": ended["steps_per_second"],
            "seconds": curve(folder, "run")[-1].time - began,
        }
        if race.is_scored:
            result["score"] = summary(folder, "eval", "run", "--episodes", "100")["mean_return"]
        return result, json.loads((folder / "runs/run/config.json").read_text())


def run_peer(python: str, peer: str, env_id: str, settings: dict[str, Any]) -> Result:
    command = [python, str(HERE / "peer_runs.py"), peer, env_id, json.dumps(settings)]
    variables = os.environ | ({"JAX_PLATFORMS": "cpu"} if settings["device"] == "cpu" else {})
    began = time.time()
    result: Result = json.loads(subprocess.check_output(command, env=variables).splitlines()[-1])
    return result | {"seconds": result["trained_at"] - began}


def run_race(name: str, race: Race, python: str, seeds: int, device: str) -> dict[str, bool]:
    """Print each run and the medians, and return the targets."""
    runs: dict[str, list[Result]] = {who: [] for who in ("coachbox", *race.peers)}
    for seed in range(seeds):
        ours, settings = run_ours(race, seed, device)
        for who, results in runs.items():
            results.append(
                run_peer(python, who, race.their_id, settings) if who in race.peers else ours
            )
            _show(f"{name} seed {seed}", who, results[-1])
    medians = {who: {key: median(one[key] for one in runs[who]) for key in ours} for who in runs}
    for who, result in medians.items():
        _show(f"{name} median", who, result)

    peer = max(race.peers, key=lambda who: medians[who]["steps_per_second"])
    pairs = zip(runs["coachbox"], runs[peer], strict=True)
    ratios = [a["steps_per_second"] / b["steps_per_second"] for a, b in pairs]
    ratio = f"{median(ratios):.2f}, from {min(ratios):.2f} to {max(ratios):.2f}"
    targets = {f"{name}: {race.target} x {peer} ({ratio})": median(ratios) >= race.target}
    if race.is_scored:
        score, theirs = medians["coachbox"]["score"], medians[peer]["score"]
        targets[f"{name}: no lower return ({score:.1f} and {theirs:.1f})"] = score >= theirs
    return targets


def _show(title: str, who: str, result: Result) -> None:
    score = f"return {result['score']:7.1f} " if "score" in result else ""
    pace, seconds = result["steps_per_second"], result["seconds"]
    print(f"{title:<20}{who:<18}{pace:12,.0f} steps/s  {score}after {seconds:5.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--only", nargs="+", choices=RACES, default=list(RACES))
    parser.add_argument("--peers", default=str(PEERS), help="the peers' Python")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()

    targets: dict[str, bool] = {}
    for name in options.only:
        targets |= run_race(name, RACES[name], options.peers, options.seeds, options.device)
    conclude(targets)


if __name__ == "__main__":
    main()
