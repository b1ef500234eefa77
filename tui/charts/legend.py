"""The words around the charts: which run is which, how they differ, and what is being read."""

from collections.abc import Sequence

from rich.cells import cell_len
from textual.content import Content

from coachbox.configs.differences import differences
from coachbox.runlog.reading.formatting import plural, short_count
from coachbox.tui.charts.chart import Chart
from coachbox.tui.charts.scales import clock_words
from coachbox.tui.charts.sources import LETTERS, ChartSource, colour
from coachbox.tui.charts.viewer import Viewer
from coachbox.tui.widgets.lines import Lines
from coachbox.tui.widgets.words import MUTED, joined_to_fit, key_hint, one_line, value_words

_GAP = Content("  ")
_LONGEST_NAME, _LONGEST_VALUE, _READING = 32, 24, 10
_NO_SETTING = {"run_name"}
"""Left out of the differences, since the legend names the runs already."""


class LegendLines(Lines):
    DEFAULT_CSS = "LegendLines { height: auto; min-height: 1; padding: 0 1; }"


def differing_settings(sources: Sequence[ChartSource]) -> dict[str, list[str]]:
    """Each run's value of every setting that differs. Those that all runs have come first."""
    found = differences([source.config for source in sources])
    keys = sorted((key for key in found if key not in _NO_SETTING), key=lambda k: None in found[k])
    return {
        one_line(key): ["-" if v is None else value_words(v) for v in found[key]] for key in keys
    }


def badge(index: int) -> Content:
    return Content.styled(f"{LETTERS[index]} ──", f"bold {colour(index)}")


def legend(
    viewer: Viewer, chart: Chart | None, settings: dict[str, list[str]], width: int
) -> list[Content]:
    """A row for each run, with its value in the selected chart, and the settings that fit."""
    sources = viewer.sources
    followers = [source.follower for source in sources]
    names = [one_line(follower.run.name) for follower in followers]
    states = [Content.styled(follower.state, MUTED) for follower in followers]
    if len(sources) == 1:
        view = followers[0].view
        reached = f"{one_line(view.plan.unit)} {view.step:,}"
        name = Content.styled(_shortened(names[0], width // 2), "bold")
        return [_GAP.join([name, states[0], Content.styled(reached, MUTED)])]

    longest = min(_LONGEST_NAME, width // 3)
    readings = {trace.letter: chart.reading(trace, 5) for trace in chart.traces} if chart else {}
    columns = [
        [badge(n) + Content(f" {_shortened(name, longest)}") for n, name in enumerate(names)],
        states,
        [
            Content.styled(readings.get(LETTERS[n], "-").rjust(_READING), f"bold {colour(n)}")
            for n in range(len(sources))
        ],
    ]
    room = width - sum(_width(column) + 2 for column in columns)
    shown = 0
    for key, values in settings.items():
        column = [
            Content.assemble((f"{key}=", MUTED), _shortened(value, _LONGEST_VALUE))
            for value in values
        ]
        for_the_rest = 0 if shown + 1 == len(settings) else len(f"  d {len(settings)} more")
        if _width(column) + for_the_rest > room:
            break
        columns.append(column)
        room, shown = room - _width(column) - 2, shown + 1
    rest = len(settings) - shown
    if rest or not settings:
        more = key_hint("d", f"{rest} more" if shown else f"{rest} differ")
        last = more if rest else Content.styled("same settings", MUTED)
        columns.append([last, *[Content()] * (len(sources) - 1)])
    padded = [[cell.truncate(_width(column), pad=True) for cell in column] for column in columns]
    return [_GAP.join(cells).rstrip() for cells in zip(*padded, strict=True)]


def switches(viewer: Viewer, width: int) -> Content:
    """The line of chart options, each with the key that changes it."""
    chosen = sum(name not in viewer.hidden for name in viewer.all_names)
    units = {source.follower.view.plan.unit for source in viewer.sources}
    steps = plural(one_line(units.pop())) if len(units) == 1 else "steps"
    hints = [
        key_hint("s", f"smoothed {viewer.smoothing}" if viewer.smoothing else "not smoothed"),
        key_hint("l", "log scale" if viewer.log else "linear"),
        key_hint("t", "by training time" if viewer.by_time else f"by {steps}"),
        *([key_hint("H L", "pan"), key_hint("0", "whole run")] if viewer.window else []),
        key_hint("m", f"{chosen} of {len(viewer.all_names)} metrics"),
        key_hint("←→", "cursor"),
        key_hint("↑↓", "select"),
    ]
    return joined_to_fit(hints, _GAP, width)


def remarks(viewer: Viewer, chart: Chart | None) -> Content:
    """What the cursor is on in the selected chart, and what a point there stands for."""
    if chart is None or not chart.traces:
        return Content()
    having = viewer.having(chart.name)
    parts = [] if chart.cursor is None else [_under_cursor(having, chart, chart.cursor)]
    if (stride := max(trace.stride for trace in chart.traces)) > 1:
        up_to = "up to " if any(trace.stride != stride for trace in chart.traces) else ""
        words = f"A point is the mean of {up_to}{short_count(stride)} reports"
        if any(
            source.follower.view.sampled and not trace.detail and trace.stride > 1
            for source, trace in zip(having, chart.traces, strict=True)
        ):
            words = "With no snapshot, this is a sample of the reports"
        if any(source.reading for source in having):
            words += "; reading more detail"
        elif not parts:
            words += "; + zooms in for more detail"
        parts.append(Content.styled(words, MUTED))
    elif viewer.window:
        parts.append(Content.styled("Every report is drawn", MUTED))
    units = {source.follower.view.plan.unit for source in having}
    if len(units) > 1 and not viewer.by_time and chart.cursor is None:
        parts.append(Content.styled("Steps differ in kind; t compares by time", "$warning"))
    return Content(".  ").stylize(MUTED).join(parts)


def _under_cursor(having: Sequence[ChartSource], chart: Chart, x: float) -> Content:
    """Describe the point nearest to the cursor, whichever run it belongs to."""
    gaps = [abs(trace.xs[trace.nearest(x)] - x) for trace in chart.traces]
    index = gaps.index(min(gaps))
    source, trace = having[index], chart.traces[index]
    step, value = (column[trace.nearest(x)] for column in trace.points)
    seconds = source.clock.seconds_at(step)
    return Content.assemble(
        (f"{trace.letter} " if trace.letter else "", f"bold {trace.colour}"),
        (f"{value:.7g}", f"bold {trace.colour}"),
        (" unsmoothed" if trace.smoothing else "", MUTED),
        f" at {one_line(source.follower.view.plan.unit)} {step:,}",
        f", {clock_words(seconds, int(seconds < 600))}",
    )


def _shortened(text: str, width: int) -> str:
    """Cut the middle out of a long text, since names tend to differ at their ends."""
    if cell_len(text) <= width or width < 3:
        return text
    return f"{text[: (width - 1) // 2]}…{text[-(width // 2) :]}"


def _width(column: Sequence[Content]) -> int:
    return max(cell.cell_length for cell in column)
