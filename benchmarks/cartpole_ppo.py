"""PPO's speed on CartPole beside rejax and Stable-Baselines3, in turn, on the preset's settings.

The peers need other versions of some libraries, so they have an environment of their own:

    python3 -m venv build/peers && build/peers/bin/pip install -r benchmarks/peers.txt
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median

from coachbox.configs import load_config
from common import conclude, summary

HERE = Path(__file__).parent
OURS = {"coachbox, fused": "cartpole", "coachbox, actor-learner": "CartPole-v1"}
PEERS = {"rejax": "rejax", "Stable-Baselines3": "sb3"}


def run_ours(env_id: str, seed: int, device: str) -> dict[str, float]:
    """The whole command, whose pace includes its logging, scenes and checkpoints."""
    with tempfile.TemporaryDirectory() as folder:
        flags = ("--set", f"env_id={env_id}", "--seed", str(seed), "--device", device)
        flags += ("--set", "eval_interval=1000")  # The peers make none while they are timed.
        return summary(Path(folder), "train", "cartpole-ppo", *flags)


def run_peer(python: str, peer: str, seed: int, device: str) -> dict[str, float]:
    settings = json.dumps(load_config("cartpole-ppo", [f"seed={seed}"]).to_dict())
    command = [python, str(HERE / "cartpole_peers.py"), peer, settings]
    variables = os.environ | ({"JAX_PLATFORMS": "cpu"} if device == "cpu" else {})
    result: dict[str, float] = json.loads(
        subprocess.check_output(command, env=variables).splitlines()[-1]
    )
    return result


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--peers", default=str(HERE.parent / "build/peers/bin/python"))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    results: dict[str, list[dict[str, float]]] = {}
    for seed in range(options.rounds):
        for (ours, env_id), (theirs, peer) in zip(OURS.items(), PEERS.items(), strict=True):
            results.setdefault(ours, []).append(run_ours(env_id, seed, options.device))
            results.setdefault(theirs, []).append(
                run_peer(options.peers, peer, seed, options.device)
            )
            for name in ours, theirs:
                last = results[name][-1]
                print(
                    f"seed {seed}  {name:<24}{last['steps_per_second']:10,.0f} steps/s  "
                    f"return {last['score']:.1f}",
                    flush=True,
                )

    fused, rejax, host, sb3 = (
        median(run["steps_per_second"] for run in runs) for runs in results.values()
    )
    print(f"medians: {fused:,.0f}  {rejax:,.0f}  {host:,.0f}  {sb3:,.0f}")
    lowest = min(run["score"] for name in OURS for run in results[name])
    conclude(
        {
            f"every return at least 475 (lowest {lowest:.1f})": lowest >= 475,
            f"fused at least 1.25 x rejax ({fused / rejax:.2f})": fused >= 1.25 * rejax,
            f"fused at least 8 x Stable-Baselines3 ({fused / sb3:.1f})": fused >= 8 * sb3,
            f"actor-learner at least 2 x Stable-Baselines3 ({host / sb3:.2f})": host >= 2 * sb3,
        }
    )


if __name__ == "__main__":
    main()
