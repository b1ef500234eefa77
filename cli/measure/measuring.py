"""Running `eval`, `battle` and the measuring half of `compare`, and printing their results."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from tqdm import tqdm

from coachbox.cli.measure import scores, threshold
from coachbox.cli.output import Output, print_note
from coachbox.cli.reports import comparison as stored_scores
from coachbox.configs import ConfigError
from coachbox.llm import ModelError
from coachbox.runlog import RunDirectory, RunError
from coachbox.runlog.records.events import Usage
from coachbox.trainers.errors import StartError, exit_code_of
from coachbox.trainers.evaluation.comparison.comparison import Comparison, EvalOptions, Progress
from coachbox.trainers.evaluation.comparison.ladder import Ladder
from coachbox.trainers.evaluation.comparison.on_episodes import EpisodeSubject, battle_plan
from coachbox.trainers.evaluation.comparison.on_suite import SuiteEvaluation
from coachbox.trainers.evaluation.comparison.request import plan_comparison
from coachbox.trainers.evaluation.run_groups import stored_row
from coachbox.trainers.policies.players import PlayerSetup
from coachbox.tui.home.comparison.wording import remarks, seconds_words

_INTERRUPTED = 130


def score(
    names: Sequence[str],
    setup: PlayerSetup,
    options: EvalOptions,
    *,
    json: bool,
    least: float | None = None,
) -> int:
    """Print a table of the policies' scores, or for a single player a fuller report.

    The exit code is 1 if a policy does not reach the `least` score.
    """
    output, comparison = Output(json=json), plan_comparison(names, setup, options)
    code, scoreboard = _measure(comparison), comparison.scoreboard
    first, *others = comparison.subjects
    if not others and comparison.errors:
        raise comparison.errors[0]
    if not (others or json) and isinstance(first, EpisodeSubject) and first.evaluation:
        scores.print_score(output, first, time=seconds_words(scoreboard.scores[0].seconds))
        _print_remarks(scoreboard.notes)
    else:
        _report(comparison, output, {})
    return max(code, threshold.exit_code(comparison.records(), least))


def battle(first: str, second: str, setup: PlayerSetup, options: EvalOptions, *, json: bool) -> int:
    """Play two policies against each other, and print the results of both by seat."""
    output, subject = Output(json=json), battle_plan(first, second, setup, options)
    with _progress_line(len(subject.seeds), subject.unit) as progress:
        result = subject.measure(Usage(), progress)
    if json:
        output.record(result.summary | scores.spending(subject))
    else:
        scores.print_score(output, subject, both_sides=True)
    for warning in result.warnings:
        print_note(f"Warning: {warning}")
    return 0


def rate(ladder: Ladder, *, json: bool) -> int:
    """Play a ladder's games, and print the ratings and the table of pairs."""
    output, total = Output(json=json), sum(len(match.seeds) for match in ladder.matches)
    with _progress_line(total, "game") as progress:
        ladder.play(progress)
    if json:
        for record in ladder.records():
            output.record(record)
    else:
        scores.print_ladder(output, ladder)
    _print_remarks(f"Warning: {warning}" for warning in ladder.warnings)
    return 0


def score_suite(
    name: str,
    policy: str,
    setup: PlayerSetup,
    options: EvalOptions,
    *,
    json: bool,
    least: float | None = None,
) -> int:
    """Print a policy's score on each variant of a suite, as soon as it is known."""
    output = Output(json=json)
    suite = SuiteEvaluation(name, policy, setup, options)
    _print_remarks(suite.cost_preview)
    first, *_ = suite.variants.values()
    showing = partial(_progress_line, len(first.seeds), first.unit)
    for number, record in enumerate(suite.records(showing)):
        if json:
            output.record(record | scores.spending(first) if "suite" in record else record)
        else:
            scores.print_suite_row(output, suite, record, header=number == 0)
    if not json:
        scores.print_facts(output, {}, first, options)
    for warning in suite.warnings:
        print_note(f"Warning: {warning}")
    return threshold.exit_code([record | {"policy": policy}], least)  # The last is of all variants.


def compare(
    names: Sequence[str],
    runs: Mapping[str, RunDirectory],
    setup: PlayerSetup,
    options: EvalOptions,
    *,
    asked: bool,
    json: bool,
) -> int:
    """Print the runs' stored scores, and then measure all the policies alike.

    Money is spent only if a flag `asked` for a measurement. If none did, and all the policies are
    runs, then a measurement that is not possible is left out.
    """
    output = Output(json=json)
    try:
        comparison = plan_comparison(names, setup, options)
    except (ConfigError, RunError, ModelError, StartError) as error:
        if asked or runs.keys() != set(names):
            raise
        stored_scores.print_comparison(runs.values(), output)
        _print_remarks([f"These are stored scores, and nothing was measured now. {error}"])
        return 0
    if runs and not json:
        stored_scores.print_training(runs.values(), output)
        output.line("Measured now, alike for all")
    code = _measure(comparison, None if asked else "It may cost money.")
    _report(comparison, output, runs)
    scoreboard = comparison.scoreboard
    if not asked and (cost := " ".join(scoreboard.cost_preview)):
        _print_remarks([f"To measure all, add --episodes {scoreboard.count}. {cost}"])
    return code


def _measure(comparison: Comparison, refusal: str | None = None) -> int:
    """Print the likely cost, measure, and return the exit code. Ctrl-C keeps the results so far."""
    scoreboard = comparison.scoreboard
    rows = scoreboard.scores
    if not refusal:
        _print_remarks(scoreboard.cost_preview)
    try:
        with _progress_line(scoreboard.count * len(rows), scoreboard.unit) as progress:
            comparison.run(lambda: progress(sum(one.done for one in rows)), refusal=refusal)
    except KeyboardInterrupt:
        return _INTERRUPTED
    return max(map(exit_code_of, comparison.errors), default=0)


def _report(comparison: Comparison, output: Output, runs: Mapping[str, RunDirectory]) -> None:
    """Print the table and its remarks. As JSON, the lines of `runs` hold what they stored too."""
    if output.json:
        for line in comparison.records():
            if run := runs.get(line["policy"]):
                line["stored"] = stored_row(run)
            output.record(line)
    else:
        scores.print_scoreboard(output, comparison.scoreboard)
    _print_remarks(remarks(comparison.scoreboard))


def _print_remarks(texts: Iterable[str]) -> None:
    for text in texts:
        print_note("\n".join(map(scores.wrapped, text.splitlines())))


@contextmanager
def _progress_line(total: int, unit: str) -> Iterator[Progress]:
    """Count on one line of a terminal, from the first second on, and erase it at the end."""
    hidden = not os.isatty(2) or os.environ.get("TERM") == "dumb"
    form = f"{{n:,}} of {total:,} {unit}s in {{elapsed}}"
    with tqdm(bar_format=form, delay=1, miniters=0, leave=False, disable=hidden) as line:
        yield lambda done: line.update(done - line.n)
