"""What `export` writes for spreadsheets."""

import csv

import pytest

from coachbox.cli.commands.reports import export
from coachbox.runlog.records import events


@pytest.mark.parametrize("start", ["=", "+", "-", "@", "\t", "\r", " ="])
def test_a_name_stays_text_and_a_number_stays_a_number(run, start):
    metrics = events.Metrics(step=1, values={f"{start}A1": -2.5})
    run.events.write_text(metrics.model_dump_json() + "\n")
    export(str(run.path))
    with (run.path / "export" / "metrics.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [["step", f"'{start}A1"], ["1", "-2.5"]]
