"""A line for each setting with its statistics over seeds: as text, CSV, Markdown or LaTeX."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from typing import Literal

from coachbox.runlog.reading.formatting import setting_value, spreadsheet_text
from coachbox.trainers.evaluation.run_groups import Row, labels_of, title_of

Format = Literal["text", "csv", "markdown", "latex"]
_FEWEST_SEEDS = 5
_FIGURES = {"mean": "score", "iqm": "iqm", "improvement": "improvement"}
_IN_LATEX = {
    **{letter: f"\\{letter}" for letter in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
}


def statistics_table(groups: Sequence[Row]) -> list[list[str]]:
    """A header and its rows. A search's trials are left out, if it has got to its winner."""
    groups = [group for group in groups if not group["trial"]] or groups
    rows = [
        [label, str(group["scored"]), *(_figure(group, key) for key in _FIGURES.values())]
        for label, group in zip(labels_of(groups), groups, strict=True)
    ]
    return [["Setting", "Seeds", "Mean", "IQM", "P(better)"], *rows]


def statistics_note(groups: Sequence[Row]) -> str:
    """What the table's columns mean."""
    few = any(1 < group["scored"] < _FEWEST_SEEDS for group in groups)
    caveat = f", which are too narrow with fewer than {_FEWEST_SEEDS} seeds" if few else ""
    return (
        "IQM is the mean of the middle half of the seeds. P(better) is the chance that a seed "
        f"beats one of the first setting on its task. Both have 95% bootstrap intervals{caveat}."
    )


def _figure(group: Row, key: str) -> str:
    value, interval = group[key], group[f"{key}_interval"]
    if value is None:
        return "-"
    places = 2 if abs(value) < 100 else 1 if abs(value) < 1000 else 0
    value, *ends = (f"{number:z.{places}f}" for number in (value, *(interval or ())))
    return f"{value} [{ends[0]}, {ends[1]}]" if ends else str(value)


def _as_csv(groups: Sequence[Row]) -> str:
    text, keys = io.StringIO(), list(groups[0]["settings"])
    table = csv.writer(text, lineterminator="\n")
    figures = [name + end for name in _FIGURES for end in ("", "_low", "_high")]
    table.writerow(["name", *map(spreadsheet_text, keys), "seeds", *figures, "cost_usd"])
    for group in groups:
        cells = [title_of(group), *(group["settings"][key] for key in keys), group["scored"]]
        for key in _FIGURES.values():
            cells += [group[key], *(group[f"{key}_interval"] or (None, None))]
        table.writerow(
            cell if isinstance(cell, int | float | None) else spreadsheet_text(setting_value(cell))
            for cell in (*cells, group["cost_usd"])
        )
    return text.getvalue().rstrip("\n")


def _as_markdown(groups: Sequence[Row]) -> str:
    header, *rows = statistics_table(groups)
    rows = [[re.sub(r"[\\`*_\[\]<>|&$~!]", r"\\\g<0>", label), *rest] for label, *rest in rows]
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def _as_latex(groups: Sequence[Row]) -> str:
    header, *rows = statistics_table(groups)
    rows = [
        [label.translate(str.maketrans(_IN_LATEX)), *(f"${x}$" if x != "-" else "--" for x in rest)]
        for label, *rest in rows
    ]
    first, *lines = (" & ".join(row) + r" \\" for row in (header, *rows))
    return "\n".join(
        [
            r"\begin{tabular}{lrrrr} % It needs \usepackage{booktabs}.",
            *(r"\toprule", first, r"\midrule", *lines, r"\bottomrule", r"\end{tabular}"),
        ]
    )


FORMATS: dict[str, Callable[[Sequence[Row]], str]] = {
    "csv": _as_csv,
    "markdown": _as_markdown,
    "latex": _as_latex,
}
