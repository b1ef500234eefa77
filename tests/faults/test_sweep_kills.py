"""A sweep that is killed again and again."""

import random
import time

from coachbox.runlog import Follower
from support.sweeps import kill, processes_in, runs_in

SWEEP = ("sweep", "quick.yaml", "--name", "k", "--seeds", "1-20", "--grid", "test_size=3,4")


def test_forty_runs_killed_ten_times_each_finish_exactly_once(sweeping, until, events_of):
    chance, folder = random.Random(0), sweeping.folder / "runs"

    def finished():
        return sum(Follower(run).state == "finished" for run in runs_in(folder))

    moments = [lambda: (folder / "k").exists(), lambda: len(runs_in(folder)) > 3]
    # These come early, as the sweep may run far ahead of this test on a busy machine.
    moments += [lambda count=count: finished() >= count for count in range(1, 17, 2)]
    for number, moment in enumerate(moments):
        watcher = sweeping.start(*SWEEP, "--jobs", 3, "--json")
        until(lambda moment=moment, watcher=watcher: watcher.poll() is not None or moment())
        time.sleep(chance.random() * 0.3)
        assert finished() < 40
        # All of its processes, or only some, which the others then outlive.
        kill(one for one in processes_in(sweeping.folder) if number % 2 or chance.random() < 0.6)
        watcher.kill()
        watcher.wait()

    for _ in range(2):  # The first may only join a sweep that the last kill has maimed.
        watcher = sweeping.start(*SWEEP, "--jobs", 3, "--json")
        watcher.wait(timeout=600)
    assert (watcher.summary()["status"], watcher.summary()["runs"]) == ("finished", 40)
    runs = runs_in(folder)
    configs = [run.read_config() for run in runs]
    made = sorted((config["test_size"], config["seed"]) for config in configs)
    assert made == [(size, seed) for size in (3, 4) for seed in range(1, 21)]
    for run in runs:
        assert [one.summary.status for one in events_of(run, "ended")].count("finished") == 1
    # How many kills fall inside a run depends on timing, but some must have.
    assert any(len(events_of(run, "started")) > 1 for run in runs)
