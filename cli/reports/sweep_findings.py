"""What a sweep has found, as its last lines."""

from collections.abc import Sequence
from typing import Any

from coachbox.cli.output import Output, print_error
from coachbox.runlog import Follower, RunDirectory
from coachbox.runlog.hints import command_for, short_path
from coachbox.runlog.reading.formatting import counted, dollars, score_words, setting_words
from coachbox.runlog.reading.sweep_results import sweep_summary
from coachbox.runlog.storage.liveness import has_host
from coachbox.runlog.storage.sweeps import is_trial, runs_of


def conclude_sweep(sweep: RunDirectory, output: Output) -> int:
    """Print what a sweep that has no process has found, and return its exit code."""
    summary, ended, runs = sweep_summary(sweep), Follower(sweep).view.ended, runs_of(sweep)
    if output.json:
        output.record(summary)
    else:
        _print_findings(sweep, runs, summary, output)
    if ended is None:
        going = " Some of its runs go on." if any(map(has_host, runs)) else ""
        print_error(
            f"{sweep.name} lost its process; {short_path(sweep.host_log)} may say why.{going} "
            f"To continue: {command_for('resume', sweep)}"
        )
    elif ended.summary.status == "failed":
        print_error(summary["reason"])
    return ended.exit_code if ended else 3


def _print_findings(
    sweep: RunDirectory, runs: Sequence[RunDirectory], summary: dict[str, Any], output: Output
) -> None:
    from coachbox.cli.reports.comparison import print_comparison  # It loads NumPy.

    if summary["finished"] and (reported := [run for run in runs if not is_trial(run)]):
        output.line("")
        print_comparison(reported, output)
    status, reason = summary["status"], summary["reason"]
    state = "is out of budget" if status == "budget" else status
    why = f" ({reason})" if reason and status != "failed" else ""
    output.line(f"\n{sweep.name} {state}{why}")
    rows = {"best": setting_words(summary["best_settings"] or {})}
    if summary["best_score"] is not None:
        rows["score"] = score_words(summary["best_score"], summary["best_score_interval"])
    if "llm_calls" in summary:
        cost = "an unknown cost" if summary["cost_usd"] is None else dollars(summary["cost_usd"])
        rows["spent"] = f"{counted(summary['llm_calls'], 'call')}, {cost}"
    plot = f"{command_for('plot', sweep)} --out curves.pdf"
    more = {
        "finished": plot,
        "budget": "the same command, with a larger budget",
        "failed": "mend the cause, and repeat the command",
    }
    rows["next"] = more.get(status, command_for("resume", sweep))
    for name, value in rows.items():
        if value:
            output.line(f"  {name:<12} {value}")
