import random
import sys

import pytest
from rich.cells import cell_len

from coachbox.runlog.reading.series import Series
from coachbox.tui.charts.chart import Chart, paint
from coachbox.tui.charts.curves import Trace, smooth
from coachbox.tui.charts.scales import axis_end, step_ticks, time_ticks

BIGGEST = sys.float_info.max


def picture(*runs, width=60, height=14, smoothing=0, **options):
    traces = [
        Trace(
            Series().extended_by((step, value, 1) for step, value in enumerate(values, 1)),
            "red",
            "ABCDEFGH"[index] if len(runs) > 1 else "",
            smoothing=smoothing,
        )
        for index, values in enumerate(runs)
    ]
    rows = paint(Chart("loss", traces, 0, len(runs[0]), **options), width, height)
    return ["".join(text for text, _ in row) for row in rows]


def labels(rows):
    return [row.split("┤")[0].strip() for row in rows if "┤" in row]


def inked(rows):
    return [row for row in rows if any("⠀" < glyph <= "⣿" for glyph in row)]


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize(("value", "label"), [(1.0, "1"), (0.0, "0"), (-3e-9, "-3e-9")])
def test_a_constant_is_a_level_line_beside_its_own_value(value, label, log):
    rows = picture([value] * 20, log=log, smoothing=0.9)
    assert labels(rows) == labels(inked(rows)) == [label]
    assert len(inked(rows)) == 1


def test_rounding_noise_is_not_blown_up_into_a_curve():
    assert labels(picture([0.3, 0.1 + 0.2] * 9)) == ["0.3"]


def test_close_values_get_labels_that_differ():
    found = labels(picture([1000.001, 1000.004]))
    assert len(set(found)) == len(found) >= 2


def test_a_single_point_is_a_dot():
    assert labels([row for row in picture([7.0]) if "●" in row]) == ["7"]


def test_one_spike_among_many_points_shows():
    assert inked(picture([0.0] * 500 + [100.0] + [0.0] * 499)[1:2])


def test_a_log_scale_says_what_it_cannot_draw():
    rows = picture([1000.0, -5.0, 0.0, 10.0, 0.1], log=True)
    assert "log, 2 left out" in rows[0]
    assert labels(rows) == ["1k", "100", "10", "1", "0.1"]
    rows = picture([-1.0, -2.0], log=True)
    assert "linear: none above 0" in rows[0]
    assert inked(rows)


@pytest.mark.parametrize("count", [2, 8])
def test_runs_on_the_very_same_line_each_show_their_letter(count):
    (line,) = inked(picture(*[[1.0] * 50] * count, width=38))
    assert set("ABCDEFGH"[:count]) <= set(line)


def test_any_numbers_fit_any_size():
    chance = random.Random(0)
    odd = [0.0, -0.0, 5e-324, 1e-300, 1e-299, 1.0, 1 + 1e-10, -1.0, 1e15, 1e300, BIGGEST, -BIGGEST]
    for _ in range(1500):
        values = chance.choices(odd, k=chance.randint(1, 4))
        width, height = chance.choice([12, 38, 200]), chance.choice([1, 3, 7, 45])
        options = {"log": chance.random() < 0.5, "smoothing": chance.choice([0, 0.9]), "cursor": 1}
        rows = picture(values, width=width, height=height, **options)
        assert len(rows) <= height
        assert all(cell_len(row) <= width for row in rows[1:])
        assert not any("nan" in row or "inf" in row for row in rows), values


def test_smoothing_does_not_start_from_zero():
    assert smooth([10.0, 10.0, 20.0], 0.5) == pytest.approx([10, 10, (20 + 5 + 2.5) / 1.75])


def test_ticks_are_round_and_few():
    assert step_ticks(0, 262144, 3) == [(0, "0"), (100_000, "100k"), (200_000, "200k")]
    assert step_ticks(0, 2, 10) == [(0, "0"), (1, "1"), (2, "2")]
    assert [label for _, label in time_ticks(0, 7300, 3)] == ["0s", "1h", "2h"]


def test_the_axis_of_a_run_of_unknown_length_seldom_moves():
    assert len({axis_end(step, None) for step in range(1000, 10_000)}) < 10


def test_the_start_of_a_long_run_fills_at_least_half_of_the_axis():
    assert 10**6 <= axis_end(10**6, 10**8) < 2 * 10**6
    assert [axis_end(step, 10) for step in (0, 3, 10)] == [10, 10, 10]
