"""The process behind `MeasuringProcess`. It reads an order, and prints scoreboards."""

import json
import os
import threading
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue
from typing import Any


def main() -> None:
    pipe = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever a library prints must not get among the lines.

    def tell(news: dict[str, Any]) -> None:
        print(json.dumps(news), file=pipe, flush=True)

    heard: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=[heard], daemon=True).start()
    try:
        _measure(heard, tell)
    except Exception as error:
        from coachbox.trainers.errors import explain

        tell({"problem": explain(error)})
    os._exit(0)  # The listener is still in a read, and JAX is slow to leave.


def _listen(heard: SimpleQueue[Any]) -> None:
    try:
        with os.fdopen(0, "rb") as lines:
            for line in lines:
                heard.put(json.loads(line))
    finally:
        os._exit(0)


def _measure(heard: SimpleQueue[Any], tell: Callable[[dict[str, Any]], None]) -> None:
    from coachbox.trainers.evaluation.comparison.playing import EpisodeOptions
    from coachbox.trainers.evaluation.comparison.request import EvalRequest
    from coachbox.trainers.policies.builtin import BUILTIN_POLICIES
    from coachbox.trainers.policies.players import PlayerSetup

    order = heard.get()
    runs = [Path(path) for path in order["runs"]]
    names = [str(run) if run.name in BUILTIN_POLICIES else run.name for run in runs]
    setup = PlayerSetup("use `coachbox eval`", None, (), "cpu", False, runs[0].parent)
    measurement = EvalRequest(names, setup, EpisodeOptions(order["episodes"])).comparison()
    tell(measurement.board.model_dump())
    refused = measurement.board.outlay and heard.get() is not True
    measurement.run(
        lambda board: tell(board.model_dump()),
        refusal="Not measured, since it may cost money." if refused else None,
    )


if __name__ == "__main__":
    main()
