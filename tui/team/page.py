"""The page of a run whose agents have readable policies."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Literal

from textual.app import ComposeResult
from textual.containers import Container

from coachbox.runlog.records.team import Team
from coachbox.runlog.steering.commands import Answer, Edit
from coachbox.runlog.steering.outbox import Writing
from coachbox.tui.team.agent_list import AgentList
from coachbox.tui.team.editing import TeamEditor
from coachbox.tui.team.history import History
from coachbox.tui.team.policy import PolicyPane
from coachbox.tui.team.reasons import Reasons
from coachbox.tui.team.selection import TeamSelection
from coachbox.tui.widgets.key_bar import KeyBar
from coachbox.tui.widgets.page import Page, is_drawn, page_bindings, tell_why_hidden
from coachbox.tui.widgets.rows import Rows
from coachbox.tui.widgets.words import one_line, tell

_KEYS = {
    "up,k": ("move_row(-1)", "The agent above"),
    "down,j": ("move_row(1)", "The agent below"),
    "left,h": ("move_version(-1)", "An older version"),
    "right,l": ("move_version(1)", "A newer version"),
    "shift+left,H": ("next_kept(-1)", "An older kept version"),
    "shift+right,L": ("next_kept(1)", "A newer kept version"),
    "home": ("go_to_version(0)", "The first version"),
    "end": ("go_to_version(-1)", "The last version"),
    "escape": ("reset", "The version in force"),
    "d": ("compare", "Diff or text"),
    "left_square_bracket": ("move_base(-1)", "Diff with an older one"),
    "right_square_bracket": ("move_base(1)", "Diff with a newer one"),
    "enter": ("toggle_reasons", "Show why, or the policy"),
    "pageup": ("turn_page(-1)", "Scroll up"),
    "pagedown,space": ("turn_page(1)", "Scroll down"),
    "w": ("edit('critique')", "Write a critique"),
    "e": ("edit('rewrite')", "Edit the policy"),
    "f": ("edit('freeze')", "Freeze or unfreeze"),
    "b": ("edit('rollback')", "Roll back to this version"),
}


class TeamPage(Page):
    """A team's agents, and for one of them its versions, its policy and the reasons."""

    TITLE = "Team"
    DEFAULT_CSS = """
    TeamPage {
        & #panes {
            grid-size: 2 3;
            grid-columns: 29 1fr;
            grid-rows: 6 9fr 5fr;
        }
        & PolicyPane, & Reasons { column-span: 2; }
        &.-sidebar #panes { grid-columns: 34 1fr; grid-rows: 22% 8fr 5fr; }
        &.-sidebar AgentList { row-span: 3; }
        &.-sidebar PolicyPane, &.-sidebar Reasons { column-span: 1; }
        &.-reasons #panes { grid-rows: 6 3fr 11fr; }
        &.-reasons.-sidebar #panes { grid-rows: 22% 3fr 10fr; }
    }
    """
    BINDINGS = page_bindings(_KEYS)

    selection: TeamSelection
    _team: Team
    """As the run published it, without the edits that are on their way."""
    _comparing = False
    _shown: object = None

    @cached_property
    def _editor(self) -> TeamEditor:
        return TeamEditor(self)

    def compose(self) -> ComposeResult:
        with Container(id="panes"):
            yield AgentList(classes="pane")
            yield History(classes="pane")
            yield PolicyPane()
            yield Reasons(classes="pane")
        yield KeyBar()

    def applies(self) -> bool:
        if (team := self.follower.new_team()) and team.agents:
            self._team, self.selection = team, TeamSelection(team)
            return True
        return False

    def poll(self) -> None:
        if (team := self.follower.new_team()) and team.agents:
            self._team = team
        view = self.follower.view
        shown = (self._team, view.plan, view.present_score, self.app.theme, *self.outbox.waiting)
        if shown != self._shown:
            self._shown = shown
            self._select(self.selection.in_team(self._editor.with_waiting_freezes(self._team)))
        self._draw_bar()
        self._editor.reopen_refused(self.selection)

    def refused(self, command: Answer | Edit, reason: str) -> None:
        # A refused text comes back in the editor, so it needs no notice.
        if isinstance(command, Edit) and command.name in ("freeze", "rollback"):
            tell(self, f"The {command.name} was refused: {reason}", failed=True)

    def on_rows_clicked(self, click: Rows.Clicked) -> None:
        if isinstance(click.rows, AgentList):
            self._select(self.selection.at_row(click.index))
        else:
            self._select(self.selection.at_version(click.index))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action != "edit":
            return True
        allowed = self._editor.allows(str(parameters[0]), self.selection)
        # Text follows these two, so they open something even while they can't be used.
        return allowed is not False if parameters[0] in ("critique", "rewrite") else allowed

    def action_move_row(self, by: int) -> None:
        self._select(self.selection.at_row(self.selection.row_index + by))

    def action_move_version(self, by: int) -> None:
        self._select(self.selection.at_version(self.selection.version_index + by))

    def action_next_kept(self, direction: int) -> None:
        self._select(self.selection.at_next_kept(direction))

    def action_go_to_version(self, index: int) -> None:
        self._select(self.selection.at_version(index % len(self.selection.history)))

    def action_reset(self) -> None:
        self._comparing = False
        self.remove_class("-reasons")
        self._select(TeamSelection(self.selection.team, self.selection.row))

    def action_compare(self) -> None:
        self._comparing = not self._comparing
        self._select(replace(self.selection, against=None))

    def action_move_base(self, direction: int) -> None:
        self._comparing = True
        self._select(self.selection.with_base_moved(direction))

    def action_toggle_reasons(self) -> None:
        self.toggle_class("-reasons")
        self._draw_bar()

    def action_turn_page(self, direction: int) -> None:
        pane = self.query_one(Reasons) if self.has_class("-reasons") else self.query_one(PolicyPane)
        pane.turn_page(direction)

    async def action_edit(self, edit: Writing | Literal["freeze", "rollback"]) -> None:
        if edit == "freeze" and not is_drawn(self.query_one(AgentList)):
            tell_why_hidden(self, "the agents")
        elif edit == "rollback" and not any(map(is_drawn, self.query("PolicyPane Reader"))):
            tell_why_hidden(self, "the policy")
        elif edit == "freeze":
            self._editor.toggle_freeze(self.selection)
            self.poll()
        elif edit == "rollback":
            self._editor.roll_back(self.selection)
        else:
            await self._editor.write(edit, self.selection)

    def _select(self, selection: TeamSelection) -> None:
        self.selection, self.agent, comparing = selection, selection.row, self._comparing
        unit, present = one_line(self.follower.view.plan.unit), self.follower.view.present_score
        self.query_one(AgentList).show(selection, present.score if present else None)
        self.query_one(History).show(selection, unit, comparing=comparing)
        self.query_one(PolicyPane).show(selection, comparing=comparing)
        self.query_one(Reasons).explain(selection, unit)
        self._draw_bar()

    def _draw_bar(self) -> None:
        selection = self.selection
        frozen = all(agent.frozen for agent in selection.agents)
        allows = partial(self._editor.allows, selection=selection)
        keys = [
            ("w", "Critique", allows("critique")),
            ("e", "Edit", allows("rewrite")),
            ("f", "Unfreeze" if frozen else "Freeze", allows("freeze")),
            ("b", "Roll back", allows("rollback")),
            ("d", "Text" if self._comparing else "Diff", True),
            ("[ ]", "Base", self._comparing),
            ("enter", "Policy" if self.has_class("-reasons") else "Why", True),
            ("pgdn", "Scroll", True),
        ]
        status = self.outbox.status(self.follower, "edit")
        self.query_one(KeyBar).show(keys, status, focused=self.has_focus)
