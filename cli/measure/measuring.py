"""`eval`, and `compare` where it measures: any policies, by one yardstick."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from coachbox.cli.measure import scores
from coachbox.cli.measure.evaluation import Trial
from coachbox.cli.measure.on_episodes import Contender, episode_course
from coachbox.cli.measure.on_examples import Task, example_course
from coachbox.cli.measure.table import WIDTH, json_lines, table_lines
from coachbox.cli.measure.ticker import Ticker
from coachbox.cli.measure.yardstick import Comparison, EvalPlan
from coachbox.cli.output import Output, print_note
from coachbox.cli.players import Setup
from coachbox.cli.reports import comparison
from coachbox.configs import ConfigError
from coachbox.llm import ModelError
from coachbox.runlog import RunDirectory, RunError
from coachbox.runlog.records.scoreboard import Scoreboard
from coachbox.trainers.errors import StartError, exit_code_of
from coachbox.trainers.policies.loading import holds_prompts

_INTERRUPTED = 130


@dataclass(frozen=True)
class Request:
    """What the user has asked to be measured, and how."""

    names: Sequence[str]
    setup: Setup
    trial: Trial = field(default_factory=Trial)
    opponent: str | None = None
    task: Task = field(default_factory=Task)

    def yardstick(self) -> Comparison:
        """Checks all that can be checked without spending."""
        return Comparison(self._course(), self.setup.terms)

    def _course(self) -> EvalPlan:
        setup, trial = self.setup, self.trial
        saved = {name: setup.checkpoint(name) for name in self.names}
        prompts = {
            name: checkpoint
            for name, checkpoint in saved.items()
            if checkpoint and holds_prompts(checkpoint)
        }
        if not prompts:
            players = [setup.player(name, checkpoint) for name, checkpoint in saved.items()]
            _refuse(vars(self.task), f"is for prompts, and {self.names[0]} plays an environment")
            opponent = next(iter(setup.players(self.opponent)), None)
            return episode_course(players, opponent, setup, trial)
        prompt = next(iter(prompts))
        if player := next((name for name in saved if name not in prompts), None):
            raise ConfigError(
                f"{prompt} answers queries, and {player} plays an environment, so no measure "
                "suits both. Evaluate each kind apart."
            )
        flags = {"env": setup.env_id, "opponent": self.opponent, **vars(trial)}
        _refuse(
            {key: value for key, value in flags.items() if key not in ("episodes", "seed")},
            f"is for environments, and {prompt} answers queries",
        )
        return example_course(prompts, self.task, setup, trial)


def score(request: Request, *, json: bool) -> int:
    """One table. A single player gets all that is known of its episodes instead."""
    output, yardstick = Output(json=json), request.yardstick()
    code = measure(yardstick)
    first, *others = yardstick.course.entrants
    if not others and yardstick.errors:
        raise yardstick.errors[0]
    if not (others or json) and isinstance(first, Contender) and first.evaluation:
        kept = {"records": first.trial.record, "gif": first.trial.gif}
        seconds = yardstick.board.marks[0].seconds
        scores.print_score(
            output, first.evaluation, first.players, first.env, first.seeds, kept, seconds=seconds
        )
        print_remarks(yardstick.board.notes)
    else:
        report(yardstick, output)
    return code


def compare(
    request: Request, runs: Mapping[str, RunDirectory], *, asked: bool, needed: bool, json: bool
) -> int:
    """What the runs stored, and then the measurement.

    Unless a flag has `asked`, it spends nothing. Unless `needed`, the stored table will do.
    """
    output = Output(json=json)
    try:
        yardstick = request.yardstick()
    except (ConfigError, RunError, ModelError, StartError) as error:
        if needed:
            raise
        comparison.print_comparison(comparison.distinct_runs(runs.values()), output)
        print_remarks([f"These are stored scores, and nothing was measured now. {error}"])
        return 0
    if runs and not json:
        comparison.print_training(runs.values(), output)
        output.line("Measured now, alike for all")
    code = measure(yardstick, None if asked else "It may cost money.")
    stored = {name: {"stored": comparison.stored_row(run)} for name, run in runs.items()}
    report(yardstick, output, stored)
    if not asked and yardstick.board.outlay:
        outlay = " ".join(yardstick.board.outlay)
        print_remarks([f"To measure all, add --episodes {yardstick.board.count}. {outlay}"])
    return code


def measure(yardstick: Comparison, refusal: str | None = None) -> int:
    """Say what it will cost, and measure. After Ctrl-C the results so far stand."""
    board = yardstick.board
    print_remarks(() if refusal else board.outlay)
    with closing(Ticker(board.count * len(board.marks), board.unit)) as ticker:

        def show(board: Scoreboard) -> None:
            ticker.done = sum(mark.done for mark in board.marks)
            ticker.show()

        try:
            yardstick.run(show, refusal=refusal)
        except KeyboardInterrupt:
            return _INTERRUPTED
    return max(map(exit_code_of, yardstick.errors), default=0)


def report(
    yardstick: Comparison, output: Output, more: Mapping[str, dict[str, Any]] | None = None
) -> None:
    """The table or its JSON lines, which get `more` keys by policy, and then the remarks."""
    if output.json:
        for line in json_lines(yardstick):
            output.record(line | (more or {}).get(line["policy"], {}))
    else:
        for text in table_lines(yardstick.board):
            output.line(text)
    print_remarks(yardstick.board.remarks)


def print_remarks(remarks: Iterable[str]) -> None:
    for remark in remarks:
        print_note(textwrap.fill(remark, WIDTH, break_long_words=False, break_on_hyphens=False))


def _refuse(flags: Mapping[str, object], reason: str) -> None:
    for key, value in flags.items():
        if value is not None:
            raise ConfigError(f"--{key.replace('_', '-')} {reason}. Leave it out.")
