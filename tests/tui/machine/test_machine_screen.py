"""The meters, as a host publishes them and a viewer shows them."""

import pytest

from coachbox.runlog import stopwatch
from coachbox.runlog.records.machine import Gpu, Reading, read_machine
from coachbox.trainers.host.meters.publisher import Meters

GIB = 2**30


def reading(*gpus, cores=1.5):
    return Reading(
        processes=3,
        run_cores=cores,
        allowed_cores=4,
        machine_load=0.5,
        machine_cores=16,
        run_memory=2 * GIB,
        memory_used=61 * GIB,
        memory_total=64 * GIB,
        gpus=gpus,
    )


def gpu(label, **more):
    figures = {"load": 0.87, "memory_used": 20 * GIB, "memory_total": 80 * GIB}
    return Gpu(label=str(label), name="[b]Card\x1b[2J", **figures | more)


@pytest.fixture
def meters(coach):
    """Those of a host that has waited 6 s on a model, within 8 s of learning."""
    meters, now = Meters(coach.host.context), [0]
    meters.stopwatch = stopwatch.Stopwatch(lambda: now[0])
    with meters.stopwatch.running(stopwatch.LEARNING):
        now[0] += 2
        with stopwatch.spent_on(stopwatch.MODEL):
            now[0] += 6
        with stopwatch.spent_on(stopwatch.PAUSED):
            now[0] += 1
    return meters


@pytest.mark.slow
@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
def test_the_meters_follow_the_host(drive, coach, meters, size):
    async def script(screen):
        await screen.press("m")
        await screen.shows("Waiting for the host's first reading")
        meters.record(reading(gpu(0, load=None, mig=True), gpu(1, run_memory=5 * GIB)))
        await screen.shows("1.5 of 4 cores", "this run holds 5.0 GiB", "not measured under MIG")
        assert "87%" in screen.line("load")
        assert "[b]Card" in screen.line("GPU 1")
        assert "95%!" in screen.line("all memory")
        assert "75%" in screen.line("waiting on the model")
        meters.record(reading(cores=3))
        await screen.shows("3.0 of 4 cores", "No GPU was found")
        coach.host.end(None)
        await screen.shows("as the run left it", "Where time went")

    drive(coach.run, script, size)


def test_eight_gpus_scroll_and_the_line_names_only_the_runs_own(drive, coach, meters):
    meters.record(reading(*(gpu(n, run_memory=GIB * (n == 5) or None) for n in range(8))))

    async def script(screen):
        await screen.shows("cpu 1.5/4", "gpu5 87%")
        assert "gpu0" not in screen.text
        await screen.press("m")
        await screen.shows("8 devices", "GPU 5")
        await screen.press("end")
        await screen.shows("GPU 7", "Where time goes")

    drive(coach.run, script, (100, 34))


def test_time_adds_up_over_hosts(coach, meters):
    meters.close()
    later = Meters(coach.host.context)
    later.close()
    machine = read_machine(coach.run)
    assert (machine.seconds[stopwatch.MODEL], machine.recent_seconds) == (6, {})
