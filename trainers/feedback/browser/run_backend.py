"""A run's pending ratings, for the page. It reads and writes the files that the TUI does."""

import threading
from typing import get_args

from coachbox.runlog import Follower, RunDirectory, RunError
from coachbox.runlog.reading.formatting import plural, printable
from coachbox.runlog.reading.results import result_words
from coachbox.runlog.records.events import Acknowledged, Answered
from coachbox.runlog.records.population import PopulationView
from coachbox.runlog.records.ratings import OpenItem, problem_with
from coachbox.runlog.steering.outbox import Draft, Outbox
from coachbox.runlog.steering.rating_session import HALTS, RaterAction, RatingSession
from coachbox.trainers.feedback.browser.backend import PageItem, PageRequest, PageState


class RunBackend(RatingSession):
    """The backend for one rater of a run, however many pages they have open."""

    def __init__(self, run: RunDirectory, name: str | None, resume: str) -> None:
        """`resume` is the command to offer when the run has halted."""
        super().__init__(Follower(run), Outbox(run), name=name)
        self._outbox.load()
        self._outbox.returned.clear()
        self._resume = resume
        self._population: PopulationView | None = None
        self._notices: list[str] = []
        self._raters: dict[str, str] = {}
        self._lock = threading.Lock()

    def tell(self, message: str, *, failed: bool = False) -> None:
        self._notices.append(message)

    def act(self, request: PageRequest) -> PageState:
        with self._lock:
            self.catch_up()
            try:
                self._do(request)
            except RunError as error:
                self.receipt = "Not saved"
                self.tell(f"Not saved. {error}")
            return self._page_state().with_new_notices(self._notices, request)

    def catch_up(self) -> None:
        shown = self.current
        for event in self._follower.new_events():
            if isinstance(event, Answered):
                self._raters[event.ask_id] = event.by
            elif isinstance(event, Acknowledged):
                command = self._outbox.settle(event)
                if command and event.refusal is not None:
                    self.report_refusal(command, event.refusal)
        self._population = self._follower.new_population() or self._population
        super().catch_up()
        if shown and shown != self.current and shown.ask_id in self._raters:
            self.receipt = f"{self._raters[shown.ask_id]} rated the last item elsewhere"
        while self._outbox.returned:
            if (draft := self._outbox.returned.popleft()).kind == "query":
                self.tell(f"Your query was refused: {draft.refusal}")

    def _do(self, request: PageRequest) -> None:
        match request.action:
            case "comment":
                self._keep_comment(request)
            case "rate":
                self._keep_comment(request)
                self.current = self._still_open(request.ask_id)
                if problem := problem_with(request.rating, self.current.item):
                    raise RunError(f"{problem.capitalize()}.")
                self.rate(request.rating, request.rating.seconds or 0)
            case "undo":
                self.undo()
            case "others":
                self.recalled = None
                self._advance()
            case "query" if request.text.strip():
                self.send_query(self._keep(self._outbox.draft_for("query", None), request.text))
            case "finish":
                self.end_training()

    def _still_open(self, ask_id: str) -> OpenItem:
        for one in self._unanswered():
            if one.ask_id == ask_id:
                return one
        if by := (self._raters | self._waiting_raters()).get(ask_id):
            raise RunError(f"{by} has rated that item already.")
        raise RunError("The run no longer asks for that item.")

    def _keep_comment(self, request: PageRequest) -> None:
        draft = self._outbox.draft_for("comment", request.ask_id)
        if self.current and self.current.ask_id == request.ask_id:
            draft = self._comment_on(self.current)
        if request.text.strip():
            self._keep(draft, request.text)
        else:
            self._outbox.drop(draft)

    def _keep(self, draft: Draft, text: str) -> Draft:
        self._outbox.keep(draft := draft.model_copy(update={"text": text}))
        return draft

    def _page_state(self) -> PageState:
        view, population = self._follower.view, self._population
        total, unit = view.plan.total_steps, plural(view.plan.unit)
        progress = f"{view.step:,} of {total:,} {unit}" if total else ""
        actions = [
            one for one in get_args(RaterAction) if population and self.allows(one, population)
        ]
        headline, advice = self._headline_and_advice()
        return PageState(
            state=self._follower.state,
            progress="blind test" if population and population.phase == "test" else progress,
            fraction=min(1, view.step / total) if total else None,
            card=self.current and self._page_item(self.current),
            ready=self.ready,
            headline=headline,
            advice=advice,
            receipt=self.receipt,
            status=self.status,
            actions=tuple(actions),
            unsent_query=self._outbox.draft_for("query", None).text,
        )

    def _page_item(self, one: OpenItem) -> PageItem:
        return PageItem(
            ask_id=one.ask_id,
            query=printable(one.item.query).strip(),
            responses=tuple(printable(shown.text).strip() for shown in one.item.responses),
            notes=tuple(one.item.notes),
            comment=self.comment,
        )

    def _headline_and_advice(self) -> tuple[str, str]:
        state, view = self._follower.state, self._follower.view
        if state == "finished" and view.ended:
            final = view.scores.get("final")
            result = f"Its best prompt scored {result_words(view, final)}. " if final else ""
            return "The run has finished.", f"{result}You can close this page."
        if state in HALTS:
            return HALTS[state], f"Every rating is kept, and counts after: {self._resume}"
        if self.current:
            return "", ""
        if self.recalled:
            return self.why_empty(self._population), "Press Esc to rate others meanwhile."
        return self.why_empty(self._population), "The next item comes up by itself."
