"""The charts screen: any metrics of any runs, as closely as one cares to look."""

import copy
from asyncio import to_thread
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Input

from coachbox.runlog import Follower, RunDirectory, RunError, list_runs
from coachbox.tui.charts.chart import chart_title
from coachbox.tui.charts.differences import DifferencesScreen
from coachbox.tui.charts.legend import LegendLines, differing_settings, legend, remarks, switches
from coachbox.tui.charts.page import ChartPage
from coachbox.tui.charts.picker import Picker
from coachbox.tui.charts.sources import LETTERS, ChartSource
from coachbox.tui.charts.viewer import Viewer
from coachbox.tui.shell.timers import poll_while_open
from coachbox.tui.widgets.sheet import Sheet
from coachbox.tui.widgets.words import one_line, tell

_POLL_SECONDS = 1.0
_key = partial(Binding, show=False)


class ChartsScreen(Sheet):
    """Charts of one run or several. It only reads, so it is the same with `--readonly`."""

    AUTO_FOCUS = ""
    DEFAULT_CSS = """
    ChartsScreen {
        & > ChartPage { margin: 0 1; }
        & > Input { display: none; margin: 0 1; }
    }
    """
    BINDINGS = [
        Binding("enter", "enlarge", "Large or grid", tooltip="The selected chart alone, or all"),
        Binding("plus,equals_sign", "view('zoom', 0.5)", "Zoom", tooltip="In, about the cursor"),
        _key("minus", "view('zoom', 2)", "Zoom out"),
        Binding("slash", "filter", "Filter", tooltip="Metrics whose names have any of some words"),
        Binding("o", "overlay", "Overlay", tooltip="Choose runs to draw together"),
        _key("d", "differences", "All settings that differ"),
        _key("m", "choose", "Choose metrics"),
        _key("s", "view('smooth', 1)", "Smooth more"),
        _key("S", "view('smooth', -1)", "Smooth less"),
        _key("l", "log", "Log or linear scale"),
        _key("t", "view('swap_axis')", "Steps or training time on the x axis"),
        _key("up,k,shift+tab", "view('select_by', -1)", "Previous chart"),
        _key("down,j,tab", "view('select_by', 1)", "Next chart"),
        _key("pageup", "turn(-1)", "Previous page"),
        _key("pagedown", "turn(1)", "Next page"),
        _key("left", "cursor(-1)", "Cursor left"),
        _key("right", "cursor(1)", "Cursor right"),
        _key("shift+left,left_square_bracket", "cursor(-10)", "Cursor far left"),
        _key("shift+right,right_square_bracket", "cursor(10)", "Cursor far right"),
        _key("H", "view('pan', -0.25)", "Pan left"),
        _key("L", "view('pan', 0.25)", "Pan right"),
        _key("home", "view('jump', False)", "To the start"),
        _key("end", "view('jump', True)", "To the newest point"),
        _key("0", "view('reset')", "The whole run, without the cursor"),
    ]

    def __init__(self, followers: Sequence[Follower]) -> None:
        """Chart up to eight runs. The followers are copied, and so left as they are."""
        super().__init__()
        self._viewer = Viewer([self._source(copy.copy(one)) for one in followers])
        self._folder = followers[0].run.path.parent
        self._settings = differing_settings(self._viewer.sources)
        self._seen: object = None
        self._page = ChartPage(self._viewer, classes="pane")
        self._legend, self._remarks, self._switches = LegendLines(), LegendLines(), LegendLines()
        self._filter = Input(placeholder="Words in a metric's name, such as: loss", compact=True)
        self._filter.cursor_blink = False

    def body(self) -> ComposeResult:
        yield from (self._legend, self._page, self._remarks, self._filter, self._switches)

    def on_mount(self) -> None:
        poll_while_open(self, _POLL_SECONDS, self._follow)

    def on_screen_resume(self) -> None:
        self._follow()

    def on_unmount(self) -> None:
        for source in self._viewer.sources:
            source.look_at(None)

    def on_chart_page_changed(self) -> None:
        self._show()

    def on_input_changed(self, event: Input.Changed) -> None:
        self._viewer.pattern = event.value
        self._show()

    def on_input_submitted(self) -> None:
        self.set_focus(None)

    def on_descendant_blur(self) -> None:
        self._filter.display, self._switches.display = False, True

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return len(self._viewer.sources) > 1 if action == "differences" else True

    def action_back(self) -> None:
        if self.focused is self._filter:
            self._filter.clear()
            self.set_focus(None)
        elif self._viewer.large:
            self.action_enlarge()
        else:
            self.dismiss()

    def action_filter(self) -> None:
        self.maximized = None
        self._filter.display, self._switches.display = True, False
        self.set_focus(self._filter)

    def action_enlarge(self) -> None:
        self._viewer.large = not self._viewer.large
        self._show()

    def action_log(self) -> None:
        self._viewer.log = not self._viewer.log
        self._show()

    def action_view(self, method: str, *arguments: float) -> None:
        """Call a method of the `Viewer`, and show the result."""
        getattr(self._viewer, method)(*arguments)
        self._show()

    def action_turn(self, pages: int) -> None:
        self._viewer.select_by(pages * self._page.per_page)
        self._show()

    def action_cursor(self, cells: int) -> None:
        self._viewer.move_cursor(cells * self._page.share_of_a_cell)
        self._show()

    def action_choose(self) -> None:
        viewer, names = self._viewer, self._viewer.all_names

        def take(ticked: list[str]) -> None:
            viewer.hidden = set(names) - set(ticked)
            self._show()

        labels = {name: chart_title(name) for name in names}
        ticked = [name for name in names if name not in viewer.hidden]
        Picker("Metrics", labels, ticked, str).choose(take)

    def action_overlay(self) -> None:
        shown = [source.follower.run.path for source in self._viewer.sources]
        try:
            beside = list_runs(self._folder)
        except OSError:
            beside = []
        labels = {str(path): one_line(path.name) for path in (*shown, *beside)}
        if len(labels) == 1:
            tell(self, f"There is no other run in {self._folder} to overlay.")
            return
        picker = Picker("Runs", labels, list(map(str, shown)), cache(_trainer), len(LETTERS))

        def take(paths: list[str]) -> None:
            if paths:
                self._overlay(paths)

        picker.choose(take)

    def action_differences(self) -> None:
        names = [source.follower.run.name for source in self._viewer.sources]
        if self._settings:
            self.app.push_screen(DifferencesScreen(names, self._settings))
        else:
            tell(self, "These runs have the same settings.")

    @work(exclusive=True)
    async def _overlay(self, paths: list[str]) -> None:
        """Open the runs on another thread, since one without a snapshot may take long."""
        self._page.waiting_for_runs = True
        self._show()
        known = {str(source.follower.run.path): source for source in self._viewer.sources}
        sources = []
        for path in paths:
            try:
                sources.append(known.get(path) or self._source(await to_thread(_follower, path)))
            except (RunError, OSError) as error:
                tell(self, str(error), failed=True)
        self._page.waiting_for_runs = False
        self._viewer.sources = sources or self._viewer.sources
        self._settings = differing_settings(self._viewer.sources)
        self._viewer.reset()
        self._show()

    def _source(self, follower: Follower) -> ChartSource:
        return ChartSource(follower, partial(self.call_later, self._show))

    def _follow(self) -> None:
        if not self.is_active:
            return
        sources = self._viewer.sources
        if not all(source.catch_up() for source in sources):
            self.set_timer(0.005, self._follow)  # Keys get their turn in between.
        elif (seen := [(s.follower.view.seq, s.follower.state) for s in sources]) != self._seen:
            self._seen, self._settings = seen, differing_settings(sources)
            self._show()
        else:
            self._viewer.follow_runs()

    def _show(self) -> None:
        viewer, width = self._viewer, self.size.width - 2
        viewer.follow_runs()
        chart = self._page.redraw()
        self._legend.update(legend(viewer, chart, self._settings, width))
        self._remarks.update([remarks(viewer, chart)])
        self._switches.update([switches(viewer, width)])


def _follower(path: str) -> Follower:
    return Follower(RunDirectory.open(Path(path)))


def _trainer(path: str) -> str:
    try:
        return RunDirectory.open(Path(path)).manifest.trainer
    except RunError:
        return "unreadable"
