"""Changing a team from the keyboard: what may be changed now, and how each change is made."""

from contextlib import suppress
from functools import partial

from pydantic import ValidationError
from textual.widget import AwaitMount

from coachbox.runlog import RunError
from coachbox.runlog.records.team import Critique, Freeze, Rewrite, Rollback, Team, TeamEdit
from coachbox.runlog.steering.commands import Edit
from coachbox.runlog.steering.outbox import Draft, Writing
from coachbox.tui.team.selection import TeamSelection, is_its_rules, whom
from coachbox.tui.widgets.dialogs import Confirm, Notice
from coachbox.tui.widgets.editor import Editor
from coachbox.tui.widgets.page import Page
from coachbox.tui.widgets.words import prose, tell

_WRITING = {
    "critique": ("Critique for {}", "Your words join the critic's in the next gradient."),
    "rewrite": ("Policy for {}", "Once sent it is put in force, without the gate."),
}
_FROZEN = "Every agent is frozen. Unfreeze one first."
_FINISHED = "The run has finished, and takes no more edits."


class TeamEditor:
    """Opens the dialogs, sends the edits and tells the user what became of them."""

    def __init__(self, page: Page) -> None:
        self._page, self._follower, self._outbox = page, page.follower, page.outbox

    def allows(self, edit: str, selection: TeamSelection) -> bool | None:
        """Whether an edit can be made: False if never in this viewer, None if not just now."""
        if self._page.readonly or edit not in selection.team.edits:
            return False
        if self._follower.state == "finished":
            return None
        if edit == "rollback":
            agents = (agent for agent in selection.agents if agent.name in selection.targets)
            return any(agent.version != selection.version.number for agent in agents) or None
        return edit == "freeze" or bool(selection.targets) or None

    def write(
        self, kind: Writing, selection: TeamSelection, draft: Draft | None = None
    ) -> AwaitMount:
        """Open the editor on the row's draft or on a new one, or say why it can't open."""
        if draft is None and not self.allows(kind, selection):
            finished = self._follower.state == "finished"
            return self._page.app.push_screen(Notice(_FINISHED if finished else _FROZEN))
        original = prose(selection.version.text) if kind == "rewrite" else ""
        draft = draft or self._outbox.unsent(kind, selection.row)
        draft = draft or Draft(kind=kind, row=selection.row, text=original)

        def send(draft: Draft) -> None:
            if not selection.targets:
                raise RunError(_FROZEN)
            form = Critique if kind == "critique" else Rewrite
            self._send(form(agents=selection.targets, text=draft.text.strip()), draft)

        heading, advice = _WRITING[kind]
        if kind == "rewrite" and is_its_rules(selection.version):
            advice = f"One rule a line. {advice}"
        editor = Editor(
            draft,
            self._outbox,
            send,
            heading=heading.format(whom(selection.targets, selection.team)),
            advice=advice,
            original=original,
        )
        return self._page.app.push_screen(editor)

    def toggle_freeze(self, selection: TeamSelection) -> None:
        thawed = tuple(agent.name for agent in selection.agents if not agent.frozen)
        everyone = tuple(agent.name for agent in selection.agents)
        self._try(Freeze(agents=thawed or everyone, frozen=bool(thawed)))

    def roll_back(self, selection: TeamSelection) -> None:
        version = selection.version
        edit = Rollback(agents=selection.targets, version=version.number)
        question = f"Roll {whom(edit.agents, selection.team)} back to v{version.number}?"
        detail = "It is put in force as a new version, without the gate. The history stays."
        if not version.kept:
            detail = f"This version was refused. {detail}"
        Confirm(question, detail).ask(partial(self._try, edit))

    def with_waiting_freezes(self, team: Team) -> Team:
        """The team with the waiting freezes made, so that a second `f` undoes the first."""
        for command in self._outbox.waiting.values():
            if isinstance(command, Edit) and command.name == "freeze":
                with suppress(ValidationError):
                    edit = Freeze.model_validate(command.value)
                    team = team.with_agents(edit.agents, frozen=edit.frozen)
        return team

    def reopen_refused(self, selection: TeamSelection) -> None:
        """Reopen a refused text, once no other dialog is in the way."""
        if self._outbox.returned and self._page.screen.is_active:
            draft, team = self._outbox.returned.popleft(), selection.team
            self.write(draft.kind, TeamSelection(team, draft.row).in_team(team), draft)

    def _send(self, edit: TeamEdit, draft: Draft | None = None) -> None:
        if self._follower.state == "finished":  # It may have finished behind the dialog.
            raise RunError(_FINISHED)
        self._outbox.send(edit.as_command(), draft)
        if not self._follower.alive:
            tell(self._page, "Your edit waits on disk until the run is resumed.")

    def _try(self, edit: TeamEdit) -> None:
        try:
            self._send(edit)
        except RunError as error:
            tell(self._page, str(error), failed=True)
