"""A query and its responses, with nothing of the prompts behind them."""

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Static

from coachbox.runlog import Follower
from coachbox.runlog.records.population import PopulationView
from coachbox.runlog.steering.rating_session import HALTS, RatingSession
from coachbox.tui.widgets.key_bar import KeyBar
from coachbox.tui.widgets.page import is_drawn
from coachbox.tui.widgets.reader import Reader
from coachbox.tui.widgets.words import MUTED, key_hint, one_line, prose, title, titled


class ItemPane(Vertical):
    """The item to rate, or without one a note on what the run is doing."""

    DEFAULT_CSS = """
    ItemPane {
        & #query { height: auto; max-height: 35%; }
        & #query > Static { color: $primary; }
        & #responses { height: 1fr; }
        & #responses > Reader { width: 1fr; height: 100%; }
        & #b { margin-left: 1; }
        & #comment { height: 1; text-wrap: nowrap; text-overflow: ellipsis; }
        & #idle { height: 1fr; content-align: center middle; text-align: center; }
        &.-idle #query, &.-idle #responses { display: none; }
    }
    """

    _shown: object = None

    def compose(self) -> ComposeResult:
        yield Reader(id="query", classes="pane")
        with Horizontal(id="responses"):
            yield Reader(id="a", classes="pane")
            yield Reader(id="b", classes="pane")
        yield titled(Static(id="idle", classes="pane"), "Rating")
        yield Static(id="comment")
        yield KeyBar(id="verdicts")

    @property
    def is_drawn(self) -> bool:
        """Whether some of the query and of each response can be read, or else the idle note."""
        if self.has_class("-idle"):
            return is_drawn(self.query_one("#idle"))
        return all(is_drawn(reader) for reader in self.query(Reader) if reader.display)

    def show(self, session: RatingSession, idle: Content) -> None:
        current, comment = session.current, session.comment
        if (shown := (current, session.ready, comment, None if current else idle)) == self._shown:
            return
        self._shown = shown
        self.set_class(current is None, "-idle")
        said = Content.assemble(("✎ ", "$accent"), one_line(comment))
        for name, content, wanted in (("#idle", idle, not current), ("#comment", said, comment)):
            self.query_one(name, Static).update(content)
            self.query_one(name).display = bool(wanted)
        if current is None:
            return
        query, *readers = self.query(Reader)
        item = current.item
        ready = f"{session.ready} more ready" if session.ready else ""
        notes = [Content.styled(note, "$accent") for note in item.notes]
        query.show(title("Query", *notes, ready), _text(item.query), current)
        readers[1].display = pair = len(item.responses) == 2
        names = ("A", "B") if pair else ("Response",)
        for reader, name, response in zip(readers, names, item.responses, strict=False):
            reader.show(title(name), _text(response.text), current)

    def turn_page(self, direction: int) -> None:
        """Scroll in reading order: through a long query, then both responses together."""
        query, *responses = self.query(Reader)
        if direction > 0:
            in_query = query.scroll_y < query.max_scroll_y
        else:
            in_query = not any(reader.scroll_y for reader in responses if reader.display)
        for reader in [query] if in_query else responses:
            reader.turn_page(direction)


def why_idle(follower: Follower, population: PopulationView, session: RatingSession) -> Content:
    """What is happening while there is nothing to rate."""
    advice = Content.styled("The next item comes up by itself.", MUTED)
    if follower.state in HALTS:
        advice = Content.assemble(("Every rating is kept.  ", MUTED))
        advice += Content() if session.readonly else key_hint("r", "Resume")
    elif session.recalled:
        advice = key_hint("esc", "Rate others meanwhile")
    return Content.assemble((one_line(session.why_empty(population)), "bold"), "\n", advice)


def _text(text: str) -> Content:
    return Content(prose(text)) or Content.styled("(empty)", f"italic {MUTED}")
