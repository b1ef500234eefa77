"""The top of the screen: which run, in what state, and how far along."""

from textual.content import Content
from textual.widget import Widget

from coachbox.runlog import Follower, RunView
from coachbox.runlog.reading.follow import RunState
from coachbox.runlog.reading.formatting import (
    pace_words,
    plural,
    printable,
    short_count,
    short_duration,
)

_COLOURS: dict[RunState, str] = {
    "queued": "$secondary",
    "starting": "$secondary",
    "running": "$primary",
    "paused": "$warning",
    "waiting": "$accent",
    "finished": "$success",
    "stopped": "$warning",
    "budget": "$warning",
    "failed": "$error",
    "dead": "$error",
}
_BADGE_WIDTH = 10


class Headline(Widget):
    """Two lines that use the whole width, whatever it is."""

    DEFAULT_CSS = "Headline { height: 2; text-wrap: nowrap; }"

    _title = _subject = _remark = ""
    _state: RunState = "starting"
    _view = RunView()

    def show(self, follower: Follower, requested: str, *, readonly: bool) -> None:
        """`requested` is what the user has asked for and the run has yet to do."""
        before = self.render()
        self._view, self._state = follower.view, follower.state
        self._title = printable(follower.run.name) + (" (read-only)" if readonly else "")
        self._subject = printable(follower.view.plan.subject)
        self._remark = f"{requested}…" if requested else _remark(self._view, self._state)
        if not self.render().is_same(before):
            self.refresh()

    def render(self) -> Content:
        width, colour, view = self.size.width, _COLOURS[self._state], self._view
        name = Content.assemble(("coachbox  ", "bold $accent"), (self._title, "bold"))
        subject = Content.styled(self._subject, "$text-muted")
        room = width - name.cell_length - 2
        top = name.truncate(width, ellipsis=True)
        if room > 12:
            top += Content("  ") + subject.truncate(room, ellipsis=True).right(room)

        total, unit = view.plan.total_steps, printable(view.plan.unit)
        share = min(1.0, view.step / total) if total else 0.0
        count = short_count(view.step) + (f"/{short_count(total)}" if total else f" {plural(unit)}")
        if total and unit != "step":
            count = f"{unit} {count}"
        figures = Content.assemble(
            (f" {int(share * 100):3}%" if total else "", "bold"),
            f"  {count:>9}  ",
            (self._remark.ljust(26), "$text-muted"),
        )
        badge = Content.styled(
            self._state.upper().center(_BADGE_WIDTH), f"bold $background on {colour}"
        )
        length = max(0, width - _BADGE_WIDTH - 1 - figures.cell_length)
        filled = round(share * length)
        bar = Content.assemble(("━" * filled, colour), ("━" * (length - filled), "$border-blurred"))
        return Content.assemble(top, "\n", badge, " ", bar, figures)


def _remark(view: RunView, state: RunState) -> str:
    """The pace while there is one, and otherwise what the run is doing or needs."""
    if state == "dead":
        return "its process is gone"
    if state == "queued":
        return "waiting for its turn"
    if state == "failed":
        return "the log says why"
    unit = printable(view.plan.unit)
    eta = "" if view.eta_seconds is None else f"  ETA {short_duration(view.eta_seconds)}"
    if state in ("starting", "running", "waiting") and view.detail:
        # An iteration is always in one phase or another, so its ETA would never be seen.
        return printable(view.detail) + "…" + (eta if state == "running" and unit != "step" else "")
    if state == "running" and view.pace.recent:
        return pace_words(view.pace.recent, unit) + eta
    if state != "starting" and view.pace.mean:
        return f"{pace_words(view.pace.mean, unit)} for {short_duration(view.pace.seconds)}"
    return ""
