"""A trainer without JAX, hosted by `python adder.py RUN_DIR`. It adds `stride` to a total."""

import json
import sys
import time
from pathlib import Path

from coachbox.llm import LLMClient, Request, choose_model
from coachbox.runlog import RunDirectory
from coachbox.runlog.errors import RefusedError
from coachbox.runlog.records import events
from coachbox.runlog.storage.checkpoints import Header, write_checkpoint
from coachbox.trainers.host import Budget, host
from coachbox.trainers.host.launch.serving import serve, take_run


class Adder:
    """The file `script.json` in the working folder says what it does besides."""

    checkpoint_suffix = ".sum"

    def __init__(self, config, context):
        self.config, self.context = config, context
        self.script = json.loads(Path("script.json").read_text())
        self.steps, self.total, self.stride = 0, 0, 1
        self.steps_between_saves = config.save_interval
        context.budget = Budget(usd=self.script.get("budget"))
        self.client = LLMClient(choose_model(self.script.get("model", "mock")), context)
        if self.script.get("fail_at") == "start":
            raise RuntimeError("no such environment")

    @property
    def done(self):
        return self.steps >= self.config.total_timesteps

    def load(self, checkpoint):
        self.steps, self.total, self.stride = json.loads(checkpoint.state)

    def save(self, path, ledger_position):
        header = Header(step=self.steps, config={}, ledger_position=ledger_position)
        write_checkpoint(path, header, json.dumps([self.steps, self.total, self.stride]).encode())

    def apply(self, edit):
        if edit.name != "lengthen":
            raise RefusedError("unknown edit")
        self.stride += edit.value

    def prepare(self):
        self.context.emit(events.Planned(total_steps=self.config.total_timesteps))

    def step(self):
        time.sleep(0.005)
        if self.steps == self.script.get("fail_at"):
            raise ZeroDivisionError("bad luck")
        if self.script.get("model"):
            self.total += int(
                self.client.complete(Request(f"{self.steps}?", "actor", agent="a")).text
            )
        if self.steps in self.script.get("ask_at", ()):
            self.total += int(self.context.ask(f"q{self.steps}", "How many?", ["100", "200"]).value)
        if "budget" in self.script:
            reservation = self.context.reserve(events.Usage(llm_calls=1, cost_usd=2))
            self.context.settle(reservation, events.Usage(llm_calls=1, cost_usd=1))
        self.steps, self.total = self.steps + 1, self.total + self.stride
        self.context.report(self.steps, {"total": self.total, "stride": self.stride})

    def finish(self):
        self.context.log("finished")

    def close(self):
        self.client.close()
        Path("closed").touch()


if __name__ == "__main__":
    script = json.loads(Path("script.json").read_text())
    host.SAVE_SECONDS = script.get("save_seconds", host.SAVE_SECONDS)
    sys.exit(serve(take_run(RunDirectory.open(Path(sys.argv[1]))), create=Adder).exit_code)
