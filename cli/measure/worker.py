"""The process behind `MeasuringProcess`. It reads an order, and prints scoreboards."""

import json
import os
import threading
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from coachbox.cli.output import Output


def main() -> None:
    output = Output(json=True)
    heard: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=[heard], daemon=True).start()
    try:
        _measure(heard, output)
    except Exception as error:
        from coachbox.trainers.errors import explain

        output.record({"problem": explain(error)})
    os._exit(0)  # The listener is still in a read, and JAX is slow to leave.


def _listen(heard: SimpleQueue[Any]) -> None:
    try:
        with os.fdopen(0, "rb") as lines:
            for line in lines:
                heard.put(json.loads(line))
    finally:
        os._exit(0)


def _measure(heard: SimpleQueue[Any], output: Output) -> None:
    from coachbox.cli.measure.evaluation import Trial
    from coachbox.cli.measure.measuring import Request
    from coachbox.cli.players import Setup
    from coachbox.trainers.policies.builtin import BUILTIN_POLICIES

    order = heard.get()
    runs = [Path(path) for path in order["runs"]]
    names = [str(run) if run.name in BUILTIN_POLICIES else run.name for run in runs]
    setup = Setup("use `coachbox eval`", None, (), "cpu", False, runs[0].parent)
    yardstick = Request(names, setup, Trial(order["episodes"])).yardstick()
    output.record(yardstick.board.model_dump())
    refused = yardstick.board.outlay and heard.get() is not True
    yardstick.run(
        lambda board: output.record(board.model_dump()),
        refusal="Not measured, since it may cost money." if refused else None,
    )


if __name__ == "__main__":
    main()
