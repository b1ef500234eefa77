"""The page that every run has: its scene, score, charts, spending and log."""

from textual.app import ComposeResult
from textual.containers import Container, Horizontal, Vertical

from coachbox.runlog import RunView
from coachbox.runlog.reading.follow import RunState
from coachbox.tui.charts.grid import Charts
from coachbox.tui.logs.pane import LogPane
from coachbox.tui.run.results import Results
from coachbox.tui.run.spending import SpendingPane
from coachbox.tui.scenes.pane import ScenePane


class ProgressPage(Vertical):
    """The progress page's layout. `RunScreen` adjusts it to the terminal's size."""

    TITLE = "Progress"
    DEFAULT_CSS = """
    ProgressPage {
        padding: 0 1;
        & #stage { height: 7; }
        & Results { width: 15; margin-left: 1; }
        & #stage.-no-scene > Results { width: 1fr; margin-left: 0; }
        & #figures { height: 1fr; layout: horizontal; }
        & Charts { width: 1fr; }
        & SpendingPane { margin-left: 2; }
        & #log { height: 4; }
        & #log.-alone { height: 1fr !important; }
    }
    """

    def compose(self) -> ComposeResult:
        with Horizontal(id="stage"):
            yield ScenePane(classes="pane")
            yield Results(classes="pane")
        with Container(id="figures"):
            yield Charts()
            yield SpendingPane(classes="pane")
        with Horizontal(id="log"):
            yield LogPane(classes="pane")

    def show(self, view: RunView, state: RunState, agent: str | None) -> None:
        """Update every pane. `agent` is the one selected on the team page."""
        scene = self.query_one(ScenePane)
        scene.keep_playing = state in ("starting", "running")
        scene.display = scene.has_clip or state == "starting"
        self.query_one("#stage").set_class(not scene.display, "-no-scene")
        self.query_one("#stage").display = scene.display or bool(view.scores)
        # With nothing to chart, the room goes to the log, which tells why.
        charted = bool(view.series) or state in ("starting", "running", "paused", "waiting")
        self.query_one("#figures").display = charted
        self.query_one("#log").set_class(not charted, "-alone")
        self.query_one(Results).show(view)
        self.query_one(Charts).show(view)
        self.query_one(SpendingPane).show(view, agent)
        self.query_one(LogPane).show(view.log)
