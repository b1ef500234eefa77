"""The Textual application."""

from coachbox.runlog import Follower
from coachbox.tui.run.screen import RunScreen
from coachbox.tui.services import Services
from coachbox.tui.shell.app import Shell


class CoachboxApp(Shell[None]):
    """Shows one run. Quitting it, or losing its terminal, does nothing to the run."""

    def __init__(self, follower: Follower, services: Services, *, readonly: bool = False) -> None:
        super().__init__()
        self._run_screen = RunScreen(follower, services, readonly=readonly)

    def get_default_screen(self) -> RunScreen:
        return self._run_screen
