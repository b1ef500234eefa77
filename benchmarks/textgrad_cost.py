"""The calls and seconds of a TextGrad iteration, against a scripted server that takes 200 ms.

The script measures mechanics alone. Its rewrites all leave the ball stalled, which is the dearest
case: every episode runs to its end, and the gate tries every agent alone.
"""

import itertools
import json
import tempfile
from pathlib import Path

from coachbox.runlog import Follower, RunDirectory
from common import conclude, summary
from support.chat_server import ChatServer
from support.team_script import Script

CASES = {
    "compiled, one shared policy": ["share_policy=true", "num_iterations=5"],
    "compiled, 20 policies": ["share_policy=false", "num_iterations=5"],
    "llm, one shared policy": ["agent_type=llm", "num_iterations=1"],
}


def measure(folder: Path, name: str, settings: list[str]) -> dict[str, float]:
    with ChatServer() as server:
        server.delay = 0.2
        script, numbers = Script(server), itertools.count()
        script.answers["optimizer"] = lambda _: script.tagged(f"Keep still, take {next(numbers)}.")
        flags = [word for setting in settings for word in ("--set", setting)]
        model = ("--model", "scripted", "--base-url", server.url)
        end = summary(folder, "train", "pistonball-textgrad", *model, "--run-name", name, *flags)
        counted = (server.calls, server.input_tokens, server.output_tokens)
    run = RunDirectory.open(folder / "runs" / name)
    follower = Follower(run, replay=True)
    ends = [event.time for event in follower.new_events() if event.kind == "metrics"]
    stats = [
        one["training_stats"] for one in json.loads(run.policies.read_text())["policies"].values()
    ][1:]
    acting = follower.view.usage_by_role.get("actor")
    return {
        "calls": max(one["llm_calls"] for one in stats),
        "tokens": max(one["total_tokens"] for one in stats),
        # The first iteration compiles the twin, so it is the warm-up.
        "seconds": max((b - a for a, b in itertools.pairwise(ends)), default=0),
        "acting": acting.llm_calls if acting else 0,
        "decisions": stats[0].get("decisions", 0),
        "metered": counted == (end["llm_calls"], end["input_tokens"], end["output_tokens"]),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        results = {
            case: measure(Path(name), f"run{number}", settings)
            for number, (case, settings) in enumerate(CASES.items())
        }
    shared, own, acting = results.values()
    print("The most that one iteration took:")
    for case, result in results.items():
        seconds = f"{result['seconds']:.1f} s" if result["seconds"] else ""
        print(f"{case:28} {result['calls']:4} calls {result['tokens']:8,} tokens  {seconds}")
    print(f"llm: {acting['acting']} acting calls in the whole run, scores included;")
    print(f"     {acting['decisions']:,} decisions in the iteration, 7,500 of them for the critic")
    conclude(
        {
            "one shared policy: at most 3 calls": shared["calls"] <= 3,
            "20 policies: at most 50 calls": own["calls"] <= 50,
            "compiled: under 5 s": max(shared["seconds"], own["seconds"]) < 5,
            "llm: at most a tenth of 7,500 decisions are calls": acting["acting"] <= 750,
            "the meters equal the server's count": all(r["metered"] for r in results.values()),
        }
    )


if __name__ == "__main__":
    main()
