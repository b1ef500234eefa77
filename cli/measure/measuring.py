"""`eval`, and `compare` where it measures: any policies, alike."""

import textwrap
from collections.abc import Iterable, Mapping
from contextlib import closing
from typing import Any

from coachbox.cli.measure import scores
from coachbox.cli.measure.table import WIDTH, table_lines
from coachbox.cli.measure.ticker import Ticker
from coachbox.cli.output import Output, print_note
from coachbox.cli.reports import comparison
from coachbox.configs import ConfigError
from coachbox.llm import ModelError
from coachbox.runlog import RunDirectory, RunError
from coachbox.runlog.records.scoreboard import Scoreboard
from coachbox.trainers.errors import StartError, exit_code_of
from coachbox.trainers.evaluation.comparison.comparison import Comparison
from coachbox.trainers.evaluation.comparison.on_episodes import EpisodeSubject
from coachbox.trainers.evaluation.comparison.request import EvalRequest
from coachbox.trainers.evaluation.run_groups import distinct_runs, stored_row

_INTERRUPTED = 130


def score(request: EvalRequest, *, json: bool) -> int:
    """One table. A single player gets all that is known of its episodes instead."""
    output, measurement = Output(json=json), request.comparison()
    code = measure(measurement)
    first, *others = measurement.plan.subjects
    if not others and measurement.errors:
        raise measurement.errors[0]
    if not (others or json) and isinstance(first, EpisodeSubject) and first.evaluation:
        kept = {"records": first.options.record, "gif": first.options.gif}
        seconds = measurement.board.marks[0].seconds
        scores.print_score(
            output, first.evaluation, first.players, first.env, first.seeds, kept, seconds=seconds
        )
        print_remarks(measurement.board.notes)
    else:
        report(measurement, output)
    return code


def compare(
    request: EvalRequest, runs: Mapping[str, RunDirectory], *, asked: bool, needed: bool, json: bool
) -> int:
    """What the runs stored, and then the measurement.

    Unless a flag has `asked`, it spends nothing. Unless `needed`, the stored table will do.
    """
    output = Output(json=json)
    try:
        measurement = request.comparison()
    except (ConfigError, RunError, ModelError, StartError) as error:
        if needed:
            raise
        comparison.print_comparison(distinct_runs(runs.values()), output)
        print_remarks([f"These are stored scores, and nothing was measured now. {error}"])
        return 0
    if runs and not json:
        comparison.print_training(runs.values(), output)
        output.line("Measured now, alike for all")
    code = measure(measurement, None if asked else "It may cost money.")
    stored = {name: {"stored": stored_row(run)} for name, run in runs.items()}
    report(measurement, output, stored)
    if not asked and measurement.board.outlay:
        outlay = " ".join(measurement.board.outlay)
        print_remarks([f"To measure all, add --episodes {measurement.board.count}. {outlay}"])
    return code


def measure(measurement: Comparison, refusal: str | None = None) -> int:
    """Say what it will cost, and measure. After Ctrl-C the results so far stand."""
    board = measurement.board
    print_remarks(() if refusal else board.outlay)
    with closing(Ticker(board.count * len(board.marks), board.unit)) as ticker:

        def show(board: Scoreboard) -> None:
            ticker.done = sum(mark.done for mark in board.marks)
            ticker.show()

        try:
            measurement.run(show, refusal=refusal)
        except KeyboardInterrupt:
            return _INTERRUPTED
    return max(map(exit_code_of, measurement.errors), default=0)


def report(
    measurement: Comparison, output: Output, more: Mapping[str, dict[str, Any]] | None = None
) -> None:
    """The table or its JSON lines, which get `more` keys by policy, and then the remarks."""
    if output.json:
        for line in measurement.records():
            output.record(line | (more or {}).get(line["policy"], {}))
    else:
        for text in table_lines(measurement.board):
            output.line(text)
    print_remarks(measurement.board.remarks)


def print_remarks(remarks: Iterable[str]) -> None:
    for remark in remarks:
        print_note(textwrap.fill(remark, WIDTH, break_long_words=False, break_on_hyphens=False))
