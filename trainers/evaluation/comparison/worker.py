"""The process behind the TUI's `Measurement`. It reads JSON lines, and prints scoreboards.

The first line names the runs. A second says whether money may be spent.
"""

import json
import os
import threading
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from coachbox.trainers.errors import explain
from coachbox.trainers.evaluation.comparison.comparison import EvalOptions
from coachbox.trainers.evaluation.comparison.request import plan_comparison
from coachbox.trainers.policies.builtin import BUILTIN_POLICIES
from coachbox.trainers.policies.players import PlayerSetup


def main() -> None:
    pipe = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever a library prints must not get among the lines.

    def send(message: dict[str, Any]) -> None:
        print(json.dumps(message), file=pipe, flush=True)

    received: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_read_until_closed, args=[received], daemon=True).start()
    try:
        request = received.get()
        runs = [Path(run) for run in request["runs"]]
        names = [str(run) if run.name in BUILTIN_POLICIES else run.name for run in runs]
        setup = PlayerSetup("use `coachbox eval`", runs_dir=runs[0].parent)
        comparison = plan_comparison(names, setup, EvalOptions(request["episodes"]))
        send(comparison.scoreboard.model_dump())
        refused = comparison.scoreboard.cost_preview and received.get() is not True
        refusal = "Not measured, since it may cost money." if refused else None
        comparison.run(lambda: send(comparison.scoreboard.model_dump()), refusal=refusal)
    except Exception as error:
        send({"problem": explain(error)})
    os._exit(0)  # The other thread is still in a read, and JAX is slow to shut down.


def _read_until_closed(received: SimpleQueue[Any]) -> None:
    try:
        with os.fdopen(0, "rb") as lines:
            for line in lines:
                received.put(json.loads(line))
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
