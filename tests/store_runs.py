"""Store a small run of each trainer, and an episode record, in the present format.

When `FORMAT_VERSION` is raised, run `python tests/store_runs.py` once, and commit the new
`stored/format-N/`, which the tests find by themselves. A folder that has been released is never
made again or edited: if a test of it fails, mend the reader.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from coachbox.runlog import Follower, RunDirectory, list_runs
from coachbox.runlog.records.ratings import Undo, open_items
from coachbox.runlog.records.team import Critique
from coachbox.runlog.steering import commands
from coachbox.runlog.storage.checkpoints import read_checkpoint, write_checkpoint
from coachbox.runlog.storage.directory import FORMAT_VERSION
from coachbox.runlog.storage.provenance import user_name
from coachbox.trainers.host.reporting.recorder import Recorder
from support import small_runs
from support.run_facts import facts_of
from support.scripted_model import ScriptedModel

HERE = Path(__file__).absolute().parent / "stored"
COACHBOX = str(Path(sys.executable).with_name("coachbox"))


def coachbox(*arguments):
    said = subprocess.check_output([COACHBOX, *map(str, arguments), "--json"], text=True)
    return list(map(json.loads, said.splitlines()))


def train_all(url):
    def start(trainer, steps, **changes):
        return small_runs.first_command(trainer, steps, Path.cwd(), url, **changes)

    coachbox(*start("ppo", 8, eval_temperature=0, max_steps=30))
    coachbox(*start("distill", 2))
    coachbox(*start("search", 2, max_steps=30))
    for trainer in ("textgrad", "chain"):
        coachbox(*start(trainer, 1))
        run = RunDirectory.open(Path("runs", trainer))
        first = Follower(run).new_team().agents[0].name
        commands.send(run, Critique(agents=[first], text="Try harder.").as_command())
        coachbox("resume", trainer, "--set", "num_iterations=2")
    with subprocess.Popen([COACHBOX, *start("evolution", 6), "--json"], stdout=subprocess.DEVNULL):
        rate_and_stop(Path("runs/evolution"))
    coachbox("eval", "ppo", "--episodes", 1, "--record", "episodes")


def rate_and_stop(path):
    """Three ratings that stand, an undo, items still open, and a rating that waits for a host."""
    while not path.exists():
        time.sleep(0.1)
    run = RunDirectory.open(path)

    def at_rest():
        for _ in range(2):
            time.sleep(0.5)
            while Follower(run).state != "waiting" or any(commands.waiting_commands(run)):
                time.sleep(0.1)

    def rate():
        ask_id, item = open_items(Follower(run).view.asks.values())[0]
        commands.send(run, small_runs.verdict_on(item).as_command(ask_id))
        return ask_id

    for turn in range(4):
        at_rest()
        ask_id = rate()
        if turn == 0:
            at_rest()
            commands.send(run, Undo(ask_id=ask_id).as_command())
    at_rest()
    subprocess.check_call([COACHBOX, "stop", run.name])
    rate()


def disguise(run):
    """Leave no path, host name or user name of this machine."""
    names = {
        str(Path.cwd()): "/elsewhere",
        COACHBOX: "coachbox",
        str(HERE.parents[1]): "/checkout",
        json.dumps(socket.gethostname()): '"another-machine"',
        f" on {socket.gethostname()}": " on another-machine",
    }

    def disguised(text):
        for name, stand_in in names.items():
            text = text.replace(name, stand_in)
        return text

    shutil.rmtree(run.tensorboard)  # It names both, and coachbox never reads it.
    run.snapshot.unlink()
    if run.name != "textgrad":  # One scene will do, and they are most of a small run.
        run.scene.unlink(missing_ok=True)
    for path in filter(Path.is_file, sorted(run.path.rglob("*"))):
        if path.parent == run.checkpoints:
            _, header, state = read_checkpoint(path)
            header = header.model_validate_json(disguised(header.model_dump_json()))
            write_checkpoint(path, header, state)
        elif path.suffix in (".json", ".jsonl"):
            path.write_text(disguised(path.read_text("utf-8")), "utf-8")
    Recorder(run).close()  # The snapshot counts the events' bytes.


def main():
    target = HERE / f"format-{FORMAT_VERSION}"
    if target.exists():
        sys.exit(f"{target} exists, and stored runs are never made again.")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ |= {"LOGNAME": "someone", "COACHBOX_RUNS_DIR": "runs"}
        assert user_name() == "someone"
        with ScriptedModel() as model:
            train_all(model.url)
        runs = list(map(RunDirectory.open, list_runs(Path("runs"))))
        for run in runs:
            disguise(run)
        facts = {run.name: facts_of(run.name, coachbox) for run in runs}
        for name in ("runs", "episodes"):
            shutil.copytree(name, target / name)
    (target / "facts.json").write_text(json.dumps(facts, indent=1) + "\n")


if __name__ == "__main__":
    main()
