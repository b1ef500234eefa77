"""The few numbers beside an environment's picture."""

from textual.content import Content
from textual.widgets import Static

from coachbox.runlog.reading.formatting import short_number
from coachbox.runlog.records.play import Moment
from coachbox.tui.widgets.words import MUTED, one_line, retitle, title

SIDE = 24


class Facts(Static):
    """The step, the reward and the environment's overview."""

    DEFAULT_CLASSES = "pane"

    def show(self, moment: Moment, *, game: bool) -> None:
        retitle(self, title("Game" if game else "Episode", f"seed {moment['seed']}"))
        self.update(_facts(moment, with_action=not game))


def _facts(moment: Moment, *, with_action: bool) -> Content:
    rows = [
        ("step", f"{moment['step']:,}"),
        *([("action", moment["last_move"])] if with_action else []),
        ("reward", short_number(moment["reward"])),
        ("return", short_number(moment["total_return"])),
        *((name.replace("_", " "), short_number(at)) for name, at in moment["overview"].items()),
    ]
    lines = []
    for name, value in rows:
        figure = Content(one_line(value)).truncate(SIDE - 8, ellipsis=True)
        label = Content.styled(one_line(name), MUTED)
        room = SIDE - 1 - figure.cell_length
        lines.append(label.truncate(room, ellipsis=True, pad=True) + " " + figure)
    return Content("\n").join(lines)
